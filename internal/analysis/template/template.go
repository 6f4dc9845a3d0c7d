// Package template gathers Argo Rollouts AnalysisTemplates from files and from the cluster, merges them as a
// Rollout would, and fills in their arguments.
package template

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
	"syscall"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"

	"github.com/rollout-gate/rollout-gate/internal/kube"
	"github.com/rollout-gate/rollout-gate/internal/manifest"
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

// parseRef takes the spellings that kubectl does. A file of the same name wins, as folders are often
// called after the kind that they hold.
func parseRef(source string) (Ref, bool) {
	kind, name, _ := strings.Cut(source, "/")
	if _, err := os.Stat(source); err == nil || name == "" || strings.Contains(name, "/") {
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
type Fetch func(context.Context, Ref) (json.RawMessage, error)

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
}

type gatherer struct {
	fetch     Fetch
	templates []*template
	warnings  []string
}

// Gather reads the templates that the sources name, and those that they refer to. A reference is looked up
// among the files first, and then in the cluster.
func Gather(ctx context.Context, sources []string, fetch Fetch) (*Set, error) {
	g := gatherer{fetch: fetch}
	for _, source := range sources {
		if err := g.addSource(ctx, source); err != nil {
			return nil, err
		}
	}
	followed := map[Ref]bool{}
	for _, root := range slices.Clone(g.templates) {
		if err := g.follow(ctx, root, nil, followed); err != nil {
			return nil, err
		}
	}
	return merge(g.templates, g.warnings)
}

func (g *gatherer) addSource(ctx context.Context, source string) error {
	if ref, inCluster := parseRef(source); inCluster {
		_, err := g.addFromCluster(ctx, ref)
		return err
	}
	documents, err := manifest.ReadFile(source)
	switch {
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

func (g *gatherer) addDocuments(documents []manifest.Document) (int, error) {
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

type head struct {
	Kind     string `json:"kind"`
	Metadata struct {
		Name string `json:"name"`
	} `json:"metadata"`
	Items []json.RawMessage `json:"items"`
}

func (g *gatherer) addDocument(document manifest.Document) (int, error) {
	var head head
	if err := document.Decode(&head); err != nil {
		return 0, err
	}
	switch kind := strings.ToLower(head.Kind); {
	case kind == "":
		return 0, document.Errorf("has no kind; a template starts with `apiVersion: %s` and `kind: AnalysisTemplate`", APIVersion)
	case strings.HasSuffix(kind, "list"):
		items := make([]manifest.Document, len(head.Items))
		for i, item := range head.Items {
			items[i] = document.Item(i, item)
		}
		return g.addDocuments(items)
	case kind == "analysistemplate", kind == "clusteranalysistemplate":
		ref := Ref{Name: head.Metadata.Name, ClusterScope: kind == "clusteranalysistemplate"}
		_, err := g.add(ref, document.Source, document)
		return 1, err
	default:
		g.warnings = append(g.warnings, fmt.Sprintf("%s: skipped %s %s, which is not an analysis template", document, head.Kind, head.Metadata.Name))
		return 0, nil
	}
}

func (g *gatherer) addFromCluster(ctx context.Context, ref Ref) (*template, error) {
	raw, err := g.fetch(ctx, ref)
	if err != nil {
		return nil, err
	}
	return g.add(ref, ref.String(), manifest.Document{Source: ref.String(), Number: 1, JSON: raw})
}

func (g *gatherer) add(ref Ref, origin string, document manifest.Document) (*template, error) {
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

func (g *gatherer) follow(ctx context.Context, t *template, path []string, followed map[Ref]bool) error {
	if slices.Contains(path, t.String()) {
		return fmt.Errorf("%s: templates refer to each other in a circle: %s -> %s", t.origin, strings.Join(path, " -> "), t)
	}
	if followed[t.Ref] {
		return nil
	}
	followed[t.Ref] = true
	for _, reference := range t.spec.Templates {
		nested, err := g.lookUp(ctx, Ref{Name: reference.TemplateName, ClusterScope: reference.IsClusterScope()})
		if err != nil {
			return fmt.Errorf("%s: %w", t.origin, err)
		}
		if err := g.follow(ctx, nested, append(path, t.String()), followed); err != nil {
			return err
		}
	}
	return nil
}

func (g *gatherer) lookUp(ctx context.Context, ref Ref) (*template, error) {
	if ref.Name == "" {
		return nil, errors.New("an entry of spec.templates has no templateName")
	}
	if known := g.find(ref); known != nil {
		return known, nil
	}
	fetched, err := g.addFromCluster(ctx, ref)
	if err != nil {
		return nil, fmt.Errorf("refers to a template that no --analysis file holds: %w", err)
	}
	return fetched, nil
}
