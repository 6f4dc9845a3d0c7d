// Package fleet takes a release through many clusters in waves, by Open Cluster Management's rollout
// strategies. [Plan.Decide] is the whole policy, and does no I/O; [Fleet.Run] acts on its decisions.
package fleet

import (
	"errors"
	"fmt"
	"iter"
	"strings"
	"time"
	"unicode"

	ocm "open-cluster-management.io/api/cluster/v1alpha1"

	"github.com/rollout-gate/rollout-gate/internal/yamldoc"
)

const (
	planVersion = 1
	// MaxClusters is the most clusters that a plan or a state file may list.
	MaxClusters = 50_000
	// maxNameBytes leaves room for a context named after an EKS cluster's ARN.
	maxNameBytes = 253
)

// planFile is a plan as it is written.
type planFile struct {
	Version  *int                `json:"version"`
	Groups   []group             `json:"groups"`
	Strategy ocm.RolloutStrategy `json:"rolloutStrategy"`
}

type group struct {
	Name     string   `json:"name"`
	Clusters []string `json:"clusters"`
}

// Member is a cluster of a plan: a kubeconfig context, and the group that lists it.
type Member struct {
	Name  string `json:"name"`
	Group string `json:"group"`
}

// Plan is a checked plan, with its percentages worked out.
type Plan struct {
	strategy ocm.RolloutType
	// tiers are in rollout order. One starts when all clusters of those before it have ended.
	tiers   []tier
	size    int
	groupOf map[string]string
	// concurrency is how many clusters may roll or soak at once.
	concurrency int
	soak        time.Duration
	// deadline is how long a cluster may take. Zero is no limit.
	deadline time.Duration
}

// A tier is a list of clusters that share a failure budget: one group, or under Progressive and All every group
// that is not mandatory.
type tier struct {
	members     []Member
	mandatory   bool
	maxFailures int
}

// LoadPlan reads and checks a plan file.
func LoadPlan(path string) (*Plan, error) {
	document, err := yamldoc.ReadOne(path)
	if err != nil {
		return nil, err
	}
	return parsePlan(document)
}

func parsePlan(document yamldoc.Document) (*Plan, error) {
	if err := checkVersion(document, planVersion); err != nil {
		return nil, err
	}
	if err := checkSoakText(document); err != nil {
		return nil, fmt.Errorf("%s: %w", document.Source, err)
	}
	var file planFile
	if err := document.DecodeStrict(&file); err != nil {
		return nil, err
	}
	plan, err := newPlan(file.Groups, file.Strategy)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", document.Source, err)
	}
	return plan, nil
}

// checkVersion comes before strict decoding, so that a later format is not reported as an unknown field.
func checkVersion(document yamldoc.Document, known int) error {
	var file struct {
		Version *int `json:"version"`
	}
	if err := document.Decode(&file); err != nil {
		return err
	}
	if file.Version != nil && *file.Version != known {
		return fmt.Errorf("%s: the file has version %d, and this rollout-gate reads version %d",
			document.Source, *file.Version, known)
	}
	return nil
}

// checkGroups returns each cluster's group.
func checkGroups(groups []group) (map[string]string, error) {
	if len(groups) == 0 {
		return nil, errors.New("the plan has no groups: add some, such as groups: [{name: canary, clusters: [eu-1]}]")
	}
	groupOf := map[string]string{}
	for i, g := range groups {
		if err := checkName(g.Name); err != nil {
			return nil, fmt.Errorf("groups[%d].name %w", i, err)
		}
		if len(g.Clusters) == 0 {
			return nil, fmt.Errorf("group %q has no clusters", g.Name)
		}
		if len(groupOf)+len(g.Clusters) > MaxClusters {
			return nil, fmt.Errorf("the plan has more than the limit of %d clusters", MaxClusters)
		}
		for j, cluster := range g.Clusters {
			if err := checkName(cluster); err != nil {
				return nil, fmt.Errorf("groups[%d].clusters[%d] %w", i, j, err)
			}
			if first, listed := groupOf[cluster]; listed {
				return nil, fmt.Errorf("cluster %q is listed twice: in group %q, and again in group %q",
					cluster, first, g.Name)
			}
			groupOf[cluster] = g.Name
		}
	}
	return groupOf, nil
}

func checkName(name string) error {
	switch {
	case strings.TrimSpace(name) == "":
		return errors.New("is empty")
	case len(name) > maxNameBytes:
		return fmt.Errorf("is longer than the limit of %d bytes", maxNameBytes)
	case strings.ContainsFunc(name, unicode.IsControl):
		return fmt.Errorf("holds a control character: %q", name)
	}
	return nil
}

// members yields the clusters in rollout order.
func (p *Plan) members() iter.Seq[Member] {
	return func(yield func(Member) bool) {
		for _, t := range p.tiers {
			for _, member := range t.members {
				if !yield(member) {
					return
				}
			}
		}
	}
}
