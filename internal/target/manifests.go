package target

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/rollout-gate/rollout-gate/internal/kube"
	"github.com/rollout-gate/rollout-gate/internal/workload"
	"github.com/rollout-gate/rollout-gate/internal/yamldoc"
)

const (
	// MaxObjects is the most objects, of any kind, that a run's manifests may hold together.
	MaxObjects   = 100_000
	maxListDepth = 8
)

// declaration is an object as a manifest describes it.
type declaration struct {
	schema.GroupVersionKind
	meta         kube.Meta
	generateName string
	// place is the file and document.
	place string
}

// objectHead takes any scalar as a label or an annotation, since only a few of them matter here.
type objectHead struct {
	metav1.TypeMeta
	Metadata struct {
		Name            string                  `json:"name"`
		GenerateName    string                  `json:"generateName"`
		Namespace       string                  `json:"namespace"`
		UID             types.UID               `json:"uid"`
		Labels          map[string]any          `json:"labels"`
		Annotations     map[string]any          `json:"annotations"`
		OwnerReferences []metav1.OwnerReference `json:"ownerReferences"`
	} `json:"metadata"`
	Items json.RawMessage `json:"items"`
}

type manifestReader struct {
	spec     Spec
	selector labels.Selector
	catalog  workload.Catalog

	declared  []declaration
	workloads int
}

func readManifests(spec Spec, selector labels.Selector) ([]declaration, error) {
	reader := manifestReader{spec: spec, selector: selector, catalog: workload.NewCatalog()}
	for i, name := range spec.Filenames {
		if slices.Contains(spec.Filenames[:i], name) {
			continue
		}
		if err := reader.readSource(name); err != nil {
			return nil, err
		}
	}
	return reader.declared, nil
}

func (m *manifestReader) readSource(name string) error {
	switch {
	case name == "":
		return errors.New("-f is empty; is a variable in the script not set?")
	case name == "-" && m.spec.Stdin == nil:
		return errors.New("-f - reads standard input, and there is none")
	case name == "-":
		return yamldoc.Visit("standard input", m.spec.Stdin, m.addDocument)
	case strings.HasPrefix(name, "http://"), strings.HasPrefix(name, "https://"):
		return errors.New("-f does not download: pipe the manifest into -f - instead")
	}
	if info, err := os.Stat(name); err != nil || !info.IsDir() {
		return yamldoc.VisitFile(name, m.addDocument)
	}
	files, err := m.readFolder(name)
	if err == nil && files == 0 && !m.spec.AllowEmpty {
		hint := "; -R also reads the folders inside it"
		if m.spec.Recursive {
			hint = ""
		}
		return fmt.Errorf("%s: the folder holds no .yaml, .yml or .json file%s", name, hint)
	}
	return err
}

// readFolder returns how many files it read. Like kubectl, it follows no link to a folder.
func (m *manifestReader) readFolder(folder string) (int, error) {
	entries, err := os.ReadDir(folder)
	if err != nil {
		return 0, yamldoc.FileError(folder, err)
	}
	files := 0
	for _, entry := range entries {
		path, found := filepath.Join(folder, entry.Name()), 0
		switch {
		case entry.IsDir() && m.spec.Recursive:
			found, err = m.readFolder(path)
		case !entry.IsDir() && hasManifestExtension(path):
			found, err = 1, yamldoc.VisitFile(path, m.addDocument)
		}
		if err != nil {
			return 0, err
		}
		files += found
	}
	return files, nil
}

func hasManifestExtension(path string) bool {
	return slices.Contains([]string{".yaml", ".yml", ".json"}, filepath.Ext(path))
}

func (m *manifestReader) addDocument(document yamldoc.Document) error {
	return m.add(document, metav1.TypeMeta{}, 0)
}

// add takes an object or a list of them. The items of a typed list, such as a DeploymentList, imply their type.
func (m *manifestReader) add(document yamldoc.Document, implied metav1.TypeMeta, depth int) error {
	var head objectHead
	if err := document.Decode(&head); err != nil {
		return err
	}
	head.Kind, head.APIVersion = cmp.Or(head.Kind, implied.Kind), cmp.Or(head.APIVersion, implied.APIVersion)
	if itemKind, isList := strings.CutSuffix(head.Kind, "List"); isList && (head.Items != nil || itemKind == "") {
		if itemKind == "" {
			head.APIVersion = ""
		}
		return m.addItems(document, metav1.TypeMeta{Kind: itemKind, APIVersion: head.APIVersion}, depth+1)
	}
	version, err := schema.ParseGroupVersion(head.APIVersion)
	switch {
	case head.Kind == "":
		return document.Errorf("not a Kubernetes object: it has no kind")
	case head.APIVersion == "":
		return document.Errorf("the %s has no apiVersion", head.Kind)
	case err != nil:
		return document.Errorf("the apiVersion %q is not GROUP/VERSION", head.APIVersion)
	case len(m.declared) == MaxObjects:
		return document.Errorf("the manifests hold more than the limit of %d objects", MaxObjects)
	}
	meta := head.Metadata
	return m.keep(declaration{
		GroupVersionKind: version.WithKind(head.Kind),
		meta: kube.Meta{
			Name: meta.Name, Namespace: meta.Namespace, UID: meta.UID, OwnerReferences: meta.OwnerReferences,
			Labels: asText(meta.Labels), Annotations: asText(meta.Annotations),
		},
		generateName: meta.GenerateName,
		place:        document.String(),
	})
}

// keep counts workloads as they come, so that too many are refused without reading on or asking a cluster.
func (m *manifestReader) keep(declared declaration) error {
	if !m.selector.Matches(labels.Set(declared.meta.Labels)) {
		return nil
	}
	m.declared = append(m.declared, declared)
	if m.catalog.Has(declared.Group, declared.Kind) {
		m.workloads++
	}
	if m.workloads > MaxTargets {
		return tooManyTargets()
	}
	return nil
}

func (m *manifestReader) addItems(document yamldoc.Document, implied metav1.TypeMeta, depth int) error {
	if depth > maxListDepth {
		return document.Errorf("lists are nested more than %d deep", maxListDepth)
	}
	var list struct {
		Items []json.RawMessage `json:"items"`
	}
	if err := document.Decode(&list); err != nil {
		return err
	}
	for i, item := range list.Items {
		if err := m.add(document.Item(i, item), implied, depth); err != nil {
			return err
		}
	}
	return nil
}

func asText(values map[string]any) map[string]string {
	text := make(map[string]string, len(values))
	for key, value := range values {
		if value == nil {
			value = ""
		}
		text[key] = fmt.Sprint(value)
	}
	return text
}
