package kubelet

import (
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
)

// BehaviourAnnotation on a pod replaces the words in the tags of its main containers. Changing it takes effect at once.
const BehaviourAnnotation = "testbed/behaviour"

// A behaviour maps each word of an image tag to its argument.
type behaviour map[string]string

func parseBehaviour(words string) behaviour {
	parsed := behaviour{}
	for word := range strings.SplitSeq(words, "-") {
		name, argument, _ := strings.Cut(word, ".")
		parsed[name] = argument
	}
	return parsed
}

func imageBehaviour(image string) behaviour {
	image, _, _ = strings.Cut(image, "@")
	_, tag, _ := strings.Cut(image[strings.LastIndex(image, "/")+1:], ":")
	return parseBehaviour(tag)
}

func mainBehaviour(pod *corev1.Pod, container *corev1.Container) behaviour {
	if words, set := pod.Annotations[BehaviourAnnotation]; set {
		return parseBehaviour(words)
	}
	return imageBehaviour(container.Image)
}

// podBehaviour gives the words that concern a whole pod.
func podBehaviour(pod *corev1.Pod) behaviour {
	return mainBehaviour(pod, &pod.Spec.Containers[0])
}

func (b behaviour) has(word string) bool {
	_, found := b[word]
	return found
}

// duration is the word's argument, usual if it has none, and zero if the word is absent.
func (b behaviour) duration(word string, usual time.Duration) time.Duration {
	if !b.has(word) {
		return 0
	}
	if parsed, err := time.ParseDuration(b[word]); err == nil {
		return parsed
	}
	return usual
}

func (b behaviour) number(word string, usual int32) int32 {
	if parsed, err := strconv.ParseInt(b[word], 10, 32); err == nil {
		return int32(parsed)
	}
	return usual
}
