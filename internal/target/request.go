// Package target turns what the user asked for, in kubectl's terms, into a list of objects to follow.
// [Parse] checks the input and reads the manifests. [Request.Resolve] then finds the objects in a cluster.
package target

import (
	"errors"
	"fmt"
	"io"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/rollout-gate/rollout-gate/internal/redact"
	"github.com/rollout-gate/rollout-gate/internal/workload"
)

// MaxTargets is the most objects that one run follows.
const MaxTargets = workload.MaxTargets

// Spec is the input of [Parse]: kubectl's arguments and flags, as the user wrote them.
// It has the fields of gate.Targets, which documents them and converts to it.
type Spec struct {
	Args          []string
	Selector      string
	Filenames     []string
	Recursive     bool
	Stdin         io.Reader
	AllNamespaces bool
	Exclude       []string
	AllowEmpty    bool
}

// Request is a Spec that has been checked as far as it can be with no cluster. It never changes, so it may be
// resolved any number of times, from any goroutine, against any number of clusters.
type Request struct {
	named []reference
	// listed are the types whose objects the selector picks. With listAll, every kind that has a reader is.
	listed        []typeName
	listAll       bool
	selector      labels.Selector
	allNamespaces bool
	declared      []declaration
	variables     []redact.Variable
	excluded      []reference
}

// Parse checks a Spec and reads its manifests. Any error is bad input.
func Parse(spec Spec) (*Request, error) {
	selector, err := labels.Parse(spec.Selector)
	if err != nil {
		return nil, fmt.Errorf("--selector %q is not a label selector such as app=shop,tier!=db: %w", spec.Selector, err)
	}
	request := &Request{selector: selector, allNamespaces: spec.AllNamespaces}
	if err := request.parseArgs(spec.Args); err != nil {
		return nil, err
	}
	if len(spec.Args) == 0 && len(spec.Filenames) == 0 {
		request.listAll = !selector.Empty()
	}
	if err := request.checkCombination(spec); err != nil {
		return nil, err
	}
	for _, word := range spec.Exclude {
		excluded, err := parseReference(word)
		if err != nil {
			return nil, fmt.Errorf("--exclude: %w", err)
		}
		request.excluded = append(request.excluded, excluded)
	}
	if err := request.readManifests(spec); err != nil {
		return nil, err
	}
	return request, nil
}

// AddSecrets tells a redactor of the credentials in the manifests, which a deploy command may quote.
// The names and images in them stay readable, even if a Secret holds one too.
func (q *Request) AddSecrets(redactor *redact.Redactor) {
	for _, declared := range q.declared {
		redactor.AddPublic(declared.name, declared.namespace)
		redactor.AddPublic(declared.images...)
	}
	redactor.AddVariables(q.variables)
}

func (q *Request) checkCombination(spec Spec) error {
	switch {
	case len(spec.Args) == 0 && len(spec.Filenames) == 0 && !q.listAll && !spec.AllowEmpty:
		return errors.New("no target was given: " +
			"name one such as deploy/web, select with -l app=shop, or pass manifests with -f")
	case len(q.named) > 0 && !q.selector.Empty():
		return fmt.Errorf("%s is a name, which cannot be combined with --selector: "+
			"give a type alone, as in deploy -l app=shop", q.named[0])
	case len(q.named) > 0 && q.allNamespaces:
		return fmt.Errorf("%s is a name, which cannot be looked up with --all-namespaces: "+
			"give its namespace with -n", q.named[0])
	case len(spec.Filenames) > 0 && (len(q.listed) > 0 || q.listAll):
		return fmt.Errorf("%q cannot be combined with -f: "+
			"repeat -f for each file, and write any further target as TYPE/NAME", spec.Args[0])
	}
	return nil
}
