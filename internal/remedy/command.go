package remedy

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/rollout-gate/rollout-gate/internal/kube"
	"github.com/rollout-gate/rollout-gate/internal/workload"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

// command renders a remedy for a shell.
func command(remedy result.Remedy, target workload.Target, connection *result.Connection) string {
	var words []string
	switch remedy.Action {
	case result.RemedyResume:
		words = []string{"kubectl", "rollout", "resume", target.String()}
	case result.RemedyRollback:
		words = undoWords(target, remedy.ToRevision)
	case result.RemedyAbort:
		words = []string{"kubectl", "argo", "rollouts", "abort", target.Name}
	case result.RemedyDeletePod:
		words = []string{"kubectl", "delete", "pod", remedy.Pod}
	}
	if target.Namespace != "" {
		words = append(words, "-n", target.Namespace)
	}
	if connection != nil {
		words = append(words, connectionFlags(words[0], connection)...)
	}
	for i, word := range words {
		words[i] = quote(word)
	}
	return strings.Join(words, " ")
}

func undoWords(target workload.Target, revision string) []string {
	toRevision := "--to-revision=" + revision
	switch target.Resource.Group {
	case kube.HelmReleases.Group:
		return []string{"helm", "rollback", target.Name, revision}
	case argoGroup:
		return []string{"kubectl", "argo", "rollouts", "undo", target.Name, toRevision}
	case kruiseGroup:
		return []string{"kubectl", "kruise", "rollout", "undo", target.Resource.String() + "/" + target.Name, toRevision}
	case knativeGroup:
		return []string{"kn", "service", "update", target.Name, "--traffic", revision + "=100"}
	}
	return []string{"kubectl", "rollout", "undo", target.String(), toRevision}
}

// connectionFlags aim the program at the cluster that was judged. They hold no credential.
func connectionFlags(program string, connection *result.Connection) []string {
	var flags []string
	if connection.Kubeconfig != "" {
		flags = append(flags, "--kubeconfig", connection.Kubeconfig)
	}
	contextFlag, serverFlag := "--context", "--server"
	if program == "helm" {
		contextFlag, serverFlag = "--kube-context", "--kube-apiserver"
	}
	if connection.Context != "" {
		flags = append(flags, contextFlag, connection.Context)
	}
	// Knative's client has no such flag.
	if connection.ServerOverridden && connection.Server != "" && program != "kn" {
		flags = append(flags, serverFlag, connection.Server)
	}
	return flags
}

// quote makes a POSIX shell take the word as it is.
func quote(word string) string {
	special := func(r rune) bool {
		plain := r < utf8.RuneSelf && (unicode.IsLetter(r) || unicode.IsDigit(r))
		return !plain && !strings.ContainsRune("_@%+=:,./-", r)
	}
	if word != "" && !strings.ContainsFunc(word, special) {
		return word
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}
