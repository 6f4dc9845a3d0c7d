// Package template gathers Argo Rollouts AnalysisTemplates from files and from the cluster, merges them as a
// Rollout would, and fills in their arguments.
package template

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"syscall"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"

	"github.com/rollout-gate/rollout-gate/internal/kube"
	"github.com/rollout-gate/rollout-gate/internal/suggest"
	"github.com/rollout-gate/rollout-gate/internal/yamldoc"
)

// APIVersion is that of templates and of AnalysisRuns.
const APIVersion = "argoproj.io/v1alpha1"

const (
	maxTemplates = 200
	maxMetrics   = 200
)

// Ref names a template.
type Ref struct {
	Name         string
	ClusterScope bool
}

// Resource is the collection that holds the template.
func (r Ref) Resource() kube.Resource {
	resource := kube.Resource{Group: "argoproj.io", Version: "v1alpha1", Plural: "analysistemplates"}
	if r.ClusterScope {
		resource.Plural = "cluster" + resource.Plural
	}
	return resource
}

// String is the template as --analysis names it.
func (r Ref) String() string { return strings.TrimSuffix(r.Resource().Plural, "s") + "/" + r.Name }

// IsReference reports whether a source is spelled as a template in the cluster. A file of that name comes first.
func IsReference(source string) bool {
	_, isRef := parseRef(source)
	return isRef
}

// parseRef takes the spellings that kubectl does.
func parseRef(source string) (Ref, bool) {
	kind, name, _ := strings.Cut(source, "/")
	if name == "" || strings.Contains(name, "/") {
		return Ref{}, false
	}
	switch strings.TrimSuffix(strings.ToLower(kind), ".argoproj.io") {
	case "analysistemplate", "analysistemplates", "at":
		return Ref{Name: name}, true
	case "clusteranalysistemplate", "clusteranalysistemplates", "cat":
		return Ref{Name: name, ClusterScope: true}, true
	default:
		return Ref{}, false
	}
}

// Fetch returns a template from the cluster.
type Fetch func(Ref) (json.RawMessage, error)

// ReadFile returns a file's documents. Its error wraps [fs.ErrNotExist] if there is no such file.
type ReadFile func(name string) ([]yamldoc.Document, error)

// spec is Argo's, but with the metrics as they were written: they may hold fields of a later release,
// which a controller of that release can still be given.
type spec struct {
	Metrics              []json.RawMessage               `json:"metrics"`
	Args                 []v1alpha1.Argument             `json:"args"`
	DryRun               []v1alpha1.DryRun               `json:"dryRun"`
	MeasurementRetention []v1alpha1.MeasurementRetention `json:"measurementRetention"`
	Templates            []v1alpha1.AnalysisTemplateRef  `json:"templates"`
}

type template struct {
	Ref
	// origin is the file, or the name in the cluster.
	origin string
	spec   spec
	// sources are the --analysis values that the template belongs to: the one that names it or, for a template
	// that is only referred to, each one that leads to it.
	sources []string
	// named is true for a template that an --analysis names.
	named bool
}

type gatherer struct {
	readFile ReadFile
	// fetch is nil when only files are read. incomplete then says that a template in the cluster was left out.
	fetch      Fetch
	incomplete bool
	templates  []*template
	warnings   []string
}

// Gather reads the templates that the sources name, and those that they refer to. A reference is looked up
// among the files first, and then in the cluster.
func Gather(sources []string, readFile ReadFile, fetch Fetch) (*Set, error) {
	g := gatherer{readFile: readFile, fetch: fetch}
	for _, source := range sources {
		known := len(g.templates)
		if err := g.addSource(source); err != nil {
			return nil, err
		}
		for _, added := range g.templates[known:] {
			added.named = true
			added.sources = []string{source}
		}
	}
	for _, root := range slices.Clone(g.templates) {
		if err := g.addReferences(root, nil, map[Ref]bool{}); err != nil {
			return nil, err
		}
	}
	set, err := merge(g.templates, g.warnings)
	if err != nil || g.incomplete {
		return nil, err
	}
	return set, nil
}

// GatherFiles is [Gather] without a cluster. If a template in the cluster is needed, it checks the files and
// returns no set.
func GatherFiles(sources []string, readFile ReadFile) (*Set, error) {
	return Gather(sources, readFile, nil)
}

// addSource prefers a file to a template in the cluster, as folders are often named after the kind that they hold.
func (g *gatherer) addSource(source string) error {
	documents, err := g.readFile(source)
	ref, isRef := parseRef(source)
	switch {
	case isRef && (errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)):
		_, err := g.addFromCluster(ref)
		return err
	case errors.Is(err, fs.ErrNotExist) && !strings.ContainsAny(source, `./\`):
		return fmt.Errorf("%w; for a template in the cluster, write analysistemplate/%s", err, source)
	case errors.Is(err, syscall.EISDIR):
		return fmt.Errorf("%w; give each file an --analysis of its own", err)
	case err != nil:
		return err
	}
	found, err := g.addDocuments(documents)
	if err == nil && found == 0 {
		return fmt.Errorf("%s: holds no AnalysisTemplate or ClusterAnalysisTemplate", source)
	}
	return err
}

func (g *gatherer) addDocuments(documents []yamldoc.Document) (int, error) {
	total := 0
	for _, document := range documents {
		found, err := g.addDocument(document)
		if err != nil {
			return 0, err
		}
		total += found
	}
	return total, nil
}

// head is what tells a template from the other objects of a file.
type head struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Metadata   struct {
		Name string `json:"name"`
	} `json:"metadata"`
	Items []json.RawMessage `json:"items"`
}

func (g *gatherer) addDocument(document yamldoc.Document) (int, error) {
	var head head
	if err := document.Decode(&head); err != nil {
		return 0, err
	}
	switch kind := strings.ToLower(head.Kind); {
	case kind == "":
		return 0, document.Errorf("has no kind; a template starts with `apiVersion: %s` and `kind: AnalysisTemplate`",
			APIVersion)
	case strings.HasSuffix(kind, "list"):
		items := make([]yamldoc.Document, len(head.Items))
		for i, item := range head.Items {
			items[i] = document.Item(i, item)
		}
		return g.addDocuments(items)
	case kind == "analysistemplate", kind == "clusteranalysistemplate":
		ref := Ref{Name: head.Metadata.Name, ClusterScope: kind == "clusteranalysistemplate"}
		_, err := g.add(ref, document.Source, document)
		return 1, err
	case suggest.Closest(kind, []string{"analysistemplate", "clusteranalysistemplate"}) != "",
		head.APIVersion == APIVersion && strings.Contains(kind, "analysis"):
		// Skipping it would switch its metrics off.
		return 0, document.Errorf("kind must be AnalysisTemplate or ClusterAnalysisTemplate, not %q", head.Kind)
	default:
		g.warnings = append(g.warnings,
			fmt.Sprintf("%s: skipped %s %s, which is not an analysis template", document, head.Kind, head.Metadata.Name))
		return 0, nil
	}
}

// addFromCluster returns no template when only files are read.
func (g *gatherer) addFromCluster(ref Ref) (*template, error) {
	if g.fetch == nil {
		g.incomplete = true
		return nil, nil
	}
	raw, err := g.fetch(ref)
	if err != nil {
		return nil, err
	}
	return g.add(ref, ref.String(), yamldoc.Document{Source: ref.String(), Number: 1, JSON: raw})
}

func (g *gatherer) add(ref Ref, origin string, document yamldoc.Document) (*template, error) {
	var whole struct {
		APIVersion string          `json:"apiVersion"`
		Kind       string          `json:"kind"`
		Metadata   json.RawMessage `json:"metadata"`
		Spec       spec            `json:"spec"`
	}
	if err := document.DecodeStrict(&whole); err != nil {
		return nil, err
	}
	earlier := g.find(ref)
	switch {
	case whole.APIVersion != APIVersion:
		return nil, document.Errorf("apiVersion must be %s, not %q", APIVersion, whole.APIVersion)
	case ref.Name == "":
		return nil, document.Errorf("metadata.name is missing")
	case len(whole.Spec.Metrics) == 0 && len(whole.Spec.Templates) == 0:
		return nil, document.Errorf("%s has no metrics", ref)
	case earlier != nil:
		return nil, fmt.Errorf("%s is given twice: by %s and by %s", ref, earlier.origin, origin)
	case len(g.templates) == maxTemplates:
		return nil, document.Errorf("more than the limit of %d templates", maxTemplates)
	}
	added := &template{Ref: ref, origin: origin, spec: whole.Spec}
	g.templates = append(g.templates, added)
	return added, nil
}

func (g *gatherer) find(ref Ref) *template {
	if i := slices.IndexFunc(g.templates, func(t *template) bool { return t.Ref == ref }); i >= 0 {
		return g.templates[i]
	}
	return nil
}

// addReferences adds the templates that t refers to, at any depth. path holds those that led to t.
func (g *gatherer) addReferences(t *template, path []string, visited map[Ref]bool) error {
	if slices.Contains(path, t.String()) {
		return fmt.Errorf("%s: templates refer to each other in a circle: %s -> %s", t.origin, strings.Join(path, " -> "), t)
	}
	if visited[t.Ref] {
		return nil
	}
	visited[t.Ref] = true
	for _, reference := range t.spec.Templates {
		nested, err := g.lookUp(Ref{Name: reference.TemplateName, ClusterScope: reference.IsClusterScope()})
		if err != nil {
			return fmt.Errorf("%s: %w", t.origin, err)
		}
		if nested == nil {
			continue
		}
		if !nested.named {
			nested.sources = slices.Concat(nested.sources, t.sources)
			slices.Sort(nested.sources)
			nested.sources = slices.Compact(nested.sources)
		}
		if err := g.addReferences(nested, append(path, t.String()), visited); err != nil {
			return err
		}
	}
	return nil
}

func (g *gatherer) lookUp(ref Ref) (*template, error) {
	if ref.Name == "" {
		return nil, errors.New("an entry of spec.templates has no templateName")
	}
	if known := g.find(ref); known != nil {
		return known, nil
	}
	fetched, err := g.addFromCluster(ref)
	if err != nil {
		return nil, fmt.Errorf("refers to a template that no --analysis file holds: %w", err)
	}
	return fetched, nil
}
