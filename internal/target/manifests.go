package target

import (
	"cmp"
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
	"github.com/rollout-gate/rollout-gate/internal/redact"
	"github.com/rollout-gate/rollout-gate/internal/workload"
	"github.com/rollout-gate/rollout-gate/internal/yamldoc"
)

const (
	// MaxObjects is the most objects, of any kind, that a run's manifests may hold together.
	MaxObjects   = 100_000
	maxListDepth = 8
)

// declaration is what is kept of an object in a manifest.
type declaration struct {
	schema.GroupVersionKind
	identity
	generateName string
	images       []string
	// templateOwner is the workload whose template the object runs, if it has none of its own.
	templateOwner workloadRef
	// skip says why the object is no part of the rollout, whatever its kind turns out to be.
	skip string
	// place is the file and document.
	place string
}

// manifestMeta takes any scalar as a label or an annotation, since only a few of them matter here.
type manifestMeta struct {
	Name            string                  `json:"name"`
	GenerateName    string                  `json:"generateName"`
	Namespace       string                  `json:"namespace"`
	UID             types.UID               `json:"uid"`
	Labels          map[string]any          `json:"labels"`
	Annotations     map[string]any          `json:"annotations"`
	OwnerReferences []metav1.OwnerReference `json:"ownerReferences"`
}

type manifestReader struct {
	spec     Spec
	selector labels.Selector

	declared []declaration
	// objects also counts those that the selector leaves out.
	objects int
	// variables are those of all objects too, since a deploy command applies them all.
	variables []redact.Variable
}

func (q *Request) readManifests(spec Spec) error {
	reader := manifestReader{spec: spec, selector: q.selector}
	for i, name := range spec.Filenames {
		if slices.Contains(spec.Filenames[:i], name) {
			continue
		}
		if err := reader.readSource(name); err != nil {
			return err
		}
	}
	q.declared = reader.declared
	q.variables = reader.variables
	return nil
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
		path := filepath.Join(folder, entry.Name())
		found := 0
		switch {
		case entry.IsDir() && m.spec.Recursive:
			found, err = m.readFolder(path)
		case !entry.IsDir() && hasManifestExtension(path):
			found = 1
			err = yamldoc.VisitFile(path, m.addDocument)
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
	var own metav1.TypeMeta
	if err := document.Decode(&own); err != nil {
		return err
	}
	own.Kind = cmp.Or(own.Kind, implied.Kind)
	own.APIVersion = cmp.Or(own.APIVersion, implied.APIVersion)
	itemKind, mayBeList := strings.CutSuffix(own.Kind, "List")
	if !mayBeList {
		return m.addObject(document, own)
	}
	if depth == maxListDepth {
		return document.Errorf("lists are nested more than %d deep", maxListDepth)
	}
	var itemType metav1.TypeMeta
	if itemKind != "" {
		itemType = metav1.TypeMeta{Kind: itemKind, APIVersion: own.APIVersion}
	}
	hasItems, err := document.VisitItems(func(item yamldoc.Document) error {
		return m.add(item, itemType, depth+1)
	})
	if err != nil || hasItems || itemKind == "" {
		return err
	}
	// An ordinary kind whose name ends so, such as an AllowList.
	return m.addObject(document, own)
}

func (m *manifestReader) addObject(document yamldoc.Document, typeMeta metav1.TypeMeta) error {
	version, err := schema.ParseGroupVersion(typeMeta.APIVersion)
	switch {
	case typeMeta.Kind == "":
		return document.Errorf("not a Kubernetes object: it has no kind")
	case typeMeta.APIVersion == "":
		return document.Errorf("the %s has no apiVersion", typeMeta.Kind)
	case err != nil:
		return document.Errorf("the apiVersion %q is not GROUP/VERSION", typeMeta.APIVersion)
	case m.objects == MaxObjects:
		return document.Errorf("the manifests hold more than the limit of %d objects", MaxObjects)
	}
	m.objects++
	if err := document.CheckObjectSize(); err != nil {
		return err
	}
	var object struct {
		Metadata   manifestMeta `json:"metadata"`
		Spec       any          `json:"spec"`
		Data       any          `json:"data"`
		StringData any          `json:"stringData"`
	}
	if err := document.Decode(&object); err != nil {
		return err
	}
	m.variables = append(m.variables, redact.Variables(object.Spec)...)
	if typeMeta.Kind == "Secret" {
		m.variables = append(m.variables, redact.SecretData(object.Data, object.StringData)...)
	}
	written := object.Metadata
	if !m.selector.Matches(labels.Set(asText(written.Labels))) {
		return nil
	}
	meta := &kube.Meta{
		Name:            written.Name,
		Namespace:       written.Namespace,
		UID:             written.UID,
		Annotations:     asText(written.Annotations),
		OwnerReferences: written.OwnerReferences,
	}
	kind := version.WithKind(typeMeta.Kind)
	skip := notPartOfRollout(kind.Kind, meta)
	if kind.Group == "" && kind.Kind == "Service" && !isLoadBalancer(object.Spec) {
		skip = cmp.Or(skip, workload.SkipNothingToAwait)
	}
	m.declared = append(m.declared, declaration{
		GroupVersionKind: kind,
		identity:         identityOf(meta),
		generateName:     written.GenerateName,
		images:           expectedImages(kind.GroupKind(), object.Spec),
		templateOwner:    templateOwner(object.Spec),
		skip:             skip,
		place:            document.String(),
	})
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

func isLoadBalancer(spec any) bool {
	fields, _ := spec.(map[string]any)
	serviceType, _ := fields["type"].(string)
	return serviceType == "LoadBalancer"
}
