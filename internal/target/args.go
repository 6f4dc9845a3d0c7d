package target

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"
)

// reference is TYPE/NAME.
type reference struct {
	kind typeName
	name string
}

func (r reference) String() string { return r.kind.written + "/" + r.name }

// parseArgs takes "TYPE/NAME...", "TYPE[,TYPE...] NAME..." or "TYPE[,TYPE...]".
func (q *Request) parseArgs(args []string) error {
	if len(args) == 0 {
		return nil
	}
	for _, word := range args {
		if err := checkWord(word); err != nil {
			return err
		}
	}
	if slices.ContainsFunc(args, func(word string) bool { return strings.Contains(word, "/") }) {
		return q.parseReferences(args)
	}
	if strings.EqualFold(args[0], "all") && len(args) == 1 {
		q.listAll = true
		return nil
	}
	for written := range strings.SplitSeq(args[0], ",") {
		kind, err := parseTypeName(written)
		if err != nil {
			return err
		}
		if len(args) == 1 {
			q.listed = append(q.listed, kind)
		}
		for _, name := range args[1:] {
			if err := q.addNamed(reference{kind: kind, name: name}); err != nil {
				return err
			}
		}
	}
	return nil
}

func (q *Request) parseReferences(args []string) error {
	for _, word := range args {
		if !strings.Contains(word, "/") {
			return fmt.Errorf("%q has no type: "+
				"write every target as TYPE/NAME, or one TYPE followed by bare names", word)
		}
		named, err := parseReference(word)
		if err != nil {
			return err
		}
		if err := q.addNamed(named); err != nil {
			return err
		}
	}
	return nil
}

func (q *Request) addNamed(named reference) error {
	if len(q.named) == MaxTargets {
		return tooManyTargets()
	}
	q.named = append(q.named, named)
	return checkName(named.name)
}

// checkWord refuses an argument that is not a target at all: an empty one, a flag or a file.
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
		return reference{}, fmt.Errorf(
			"%q is not one TYPE/NAME: give each as an argument of its own, with no commas", word)
	case written == "" || name == "" || strings.Contains(name, "/"):
		return reference{}, fmt.Errorf("%q is not TYPE/NAME, such as deploy/web", word)
	}
	kind, err := parseTypeName(written)
	return reference{kind: kind, name: name}, err
}

func checkName(name string) error {
	if len(validation.IsDNS1123Subdomain(name)) > 0 {
		return fmt.Errorf("%q is not an object's name: "+
			"names have at most 253 lower-case letters, digits, dashes and dots", name)
	}
	return nil
}

func checkNamespace(namespace string) error {
	if len(validation.IsDNS1123Label(namespace)) > 0 {
		return fmt.Errorf("%q is not a namespace's name: "+
			"names have at most 63 lower-case letters, digits and dashes", namespace)
	}
	return nil
}
