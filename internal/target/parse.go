// Package target turns what the user asked for, in kubectl's terms, into a list of objects to follow.
package target

import (
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation"
)

// MaxTargets is the most objects that one run follows.
const MaxTargets = 10_000

// Spec says which workloads to follow, as the user wrote it.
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

// Request is a Spec that has been checked as far as it can be with no cluster. It may be resolved any number
// of times, against any number of clusters at once.
type Request struct {
	named []reference
	// listed are the types whose objects the selector picks. With listAll, every kind that has a reader is.
	listed        []typeName
	listAll       bool
	selector      labels.Selector
	allNamespaces bool
	declared      []declaration
	excluded      []reference
}

// reference is TYPE/NAME.
type reference struct {
	kind typeName
	name string
}

func (r reference) String() string { return r.kind.written + "/" + r.name }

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
	if request.declared, err = readManifests(spec, selector); err != nil {
		return nil, err
	}
	return request, nil
}

func (r *Request) checkCombination(spec Spec) error {
	switch {
	case len(spec.Args) == 0 && len(spec.Filenames) == 0 && !r.listAll && !spec.AllowEmpty:
		return errors.New("no target was given: name one such as deploy/web, select with -l app=shop, or pass manifests with -f")
	case len(r.named) > 0 && !r.selector.Empty():
		return fmt.Errorf("%s is a name, which cannot be combined with --selector: give a type alone, as in deploy -l app=shop", r.named[0])
	case len(r.named) > 0 && r.allNamespaces:
		return fmt.Errorf("%s is a name, which cannot be looked up with --all-namespaces: give its namespace with -n", r.named[0])
	case len(spec.Filenames) > 0 && (len(r.listed) > 0 || r.listAll):
		return fmt.Errorf("%q cannot be combined with -f: repeat -f for each file, and write any further target as TYPE/NAME", spec.Args[0])
	}
	return nil
}

// parseArgs takes "TYPE/NAME...", "TYPE[,TYPE...] NAME..." or "TYPE[,TYPE...]".
func (r *Request) parseArgs(args []string) error {
	if len(args) == 0 {
		return nil
	}
	for _, word := range args {
		if err := checkWord(word); err != nil {
			return err
		}
	}
	if slices.ContainsFunc(args, func(word string) bool { return strings.Contains(word, "/") }) {
		return r.parseReferences(args)
	}
	if strings.EqualFold(args[0], "all") && len(args) == 1 {
		r.listAll = true
		return nil
	}
	for written := range strings.SplitSeq(args[0], ",") {
		kind, err := parseTypeName(written)
		if err != nil {
			return err
		}
		if len(args) == 1 {
			r.listed = append(r.listed, kind)
		}
		for _, name := range args[1:] {
			if err := r.addNamed(reference{kind, name}); err != nil {
				return err
			}
		}
	}
	return nil
}

func (r *Request) parseReferences(args []string) error {
	for _, word := range args {
		if !strings.Contains(word, "/") {
			return fmt.Errorf("%q has no type: write every target as TYPE/NAME, or one TYPE followed by bare names", word)
		}
		named, err := parseReference(word)
		if err != nil {
			return err
		}
		if err := r.addNamed(named); err != nil {
			return err
		}
	}
	return nil
}

func (r *Request) addNamed(named reference) error {
	if len(r.named) == MaxTargets {
		return tooManyTargets()
	}
	r.named = append(r.named, named)
	return checkName(named.name)
}

// checkWord catches what was never meant as a target.
func checkWord(word string) error {
	switch {
	case word == "":
		return errors.New("a target is empty; is a variable in the script not set?")
	case strings.HasPrefix(word, "-"):
		flag, _, _ := strings.Cut(word, "=")
		return fmt.Errorf("%q is among the targets, where flags are not read", flag)
	case hasManifestExtension(word):
		if _, err := os.Stat(word); err == nil {
			return fmt.Errorf("%q is a file: pass each manifest with its own -f", word)
		}
	}
	return nil
}

func parseReference(word string) (reference, error) {
	written, name, _ := strings.Cut(word, "/")
	switch {
	case strings.ContainsAny(word, ", \t\r\n"):
		return reference{}, fmt.Errorf("%q is not one TYPE/NAME: give each as an argument of its own, with no commas", word)
	case written == "" || name == "" || strings.Contains(name, "/"):
		return reference{}, fmt.Errorf("%q is not TYPE/NAME, such as deploy/web", word)
	}
	kind, err := parseTypeName(written)
	return reference{kind, name}, err
}

func checkName(name string) error {
	if len(validation.IsDNS1123Subdomain(name)) > 0 {
		return fmt.Errorf("%q is not an object's name: names have at most 253 lower-case letters, digits, dashes and dots", name)
	}
	return nil
}

func checkNamespace(namespace string) error {
	if len(validation.IsDNS1123Label(namespace)) > 0 {
		return fmt.Errorf("%q is not a namespace's name: names have at most 63 lower-case letters, digits and dashes", namespace)
	}
	return nil
}
