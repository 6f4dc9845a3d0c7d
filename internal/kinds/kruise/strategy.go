package kruise

import (
	"cmp"
	"fmt"
	"math"
	"strconv"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"
)

// updateStrategy holds the fields of all three workloads.
type updateStrategy struct {
	Type string `json:"type"`
	// Only a v1alpha1 CloneSet has these two here.
	Partition *intstr.IntOrString `json:"partition"`
	Paused    bool                `json:"paused"`

	RollingUpdate struct {
		Partition       *intstr.IntOrString   `json:"partition"`
		Paused          bool                  `json:"paused"`
		MinReadySeconds int32                 `json:"minReadySeconds"`
		UnorderedUpdate *struct{}             `json:"unorderedUpdate"`
		Selector        *metav1.LabelSelector `json:"selector"`
	} `json:"rollingUpdate"`
}

func (s *updateStrategy) partition() intstr.IntOrString {
	return ptr.Deref(cmp.Or(s.RollingUpdate.Partition, s.Partition), intstr.IntOrString{})
}

// podsKept is how many of total pods the partition leaves on earlier revisions.
func (s *updateStrategy) podsKept(total int, round func(float64) float64) (int, error) {
	partition := s.partition()
	kept := float64(partition.IntVal)
	if partition.Type == intstr.String {
		number, isPercentage := strings.CutSuffix(partition.StrVal, "%")
		percent, err := strconv.ParseFloat(number, 64)
		if err != nil || !isPercentage || math.IsNaN(percent) || math.IsInf(percent, 0) {
			return 0, fmt.Errorf("the partition %q is neither a count nor a percentage", partition.StrVal)
		}
		kept = round(percent * float64(total) / 100)
	}
	return int(max(min(kept, float64(total)), 0)), nil
}

func (s *updateStrategy) paused() bool { return s.Paused || s.RollingUpdate.Paused }
