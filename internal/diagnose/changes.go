package diagnose

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/rollout-gate/rollout-gate/internal/phrase"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

const maxChanges = 50

// field is a part of a pod template, as decoded from JSON, and its place.
type field struct {
	path string
	from any
	to   any
}

// Changes compares two pod templates. Values are given for images, resources, ports and references. Anything
// else is only named, since variables, arguments, probes and annotations can hold secrets.
func Changes(from, to *corev1.PodTemplateSpec) []result.Change {
	var c comparison
	for _, part := range (field{from: asTree(from.ObjectMeta), to: asTree(to.ObjectMeta)}).members() {
		c.compareMetadata(part)
	}
	for _, part := range (field{from: asTree(from.Spec), to: asTree(to.Spec)}).members() {
		c.compareSpec(part)
	}
	// An image is what people look for first.
	isImage := func(change result.Change) bool { return strings.HasSuffix(change.Field, ".image") }
	images := slices.DeleteFunc(slices.Clone(c.changes), func(change result.Change) bool { return !isImage(change) })
	changes := slices.Concat(images, slices.DeleteFunc(c.changes, isImage))
	if more := len(changes) - maxChanges; more > 0 {
		return append(changes[:maxChanges], result.Change{Field: phrase.Count(more, "more field")})
	}
	return slices.Clip(changes)
}

func asTree(value any) any {
	// Both types come from JSON, and go back to it without fail.
	data, _ := json.Marshal(value)
	var tree any
	_ = json.Unmarshal(data, &tree)
	return tree
}

type comparison struct{ changes []result.Change }

func (c *comparison) name(f field) { c.changes = append(c.changes, result.Change{Field: f.path}) }

func (c *comparison) show(f field, describe func(any) string) {
	change := result.Change{Field: f.path, From: describe(f.from), To: describe(f.to)}
	if change.From == change.To {
		change = result.Change{Field: f.path}
	}
	c.changes = append(c.changes, change)
}

func (c *comparison) compareMetadata(part field) {
	for _, entry := range part.entries() {
		// A controller adds its hash to the template that it keeps.
		if !strings.HasSuffix(entry.path, "pod-template-hash]") {
			c.name(entry)
		}
	}
}

func (c *comparison) compareSpec(part field) {
	switch part.path {
	case "containers", "initContainers":
		c.compareItems(part, c.compareContainer)
	case "volumes":
		c.compareItems(part, func(volume field) { c.show(volume, references) })
	case "serviceAccountName":
		c.show(part, scalar)
	case "imagePullSecrets":
		c.show(part, eachItem(func(secret map[string]any) string { return scalar(secret["name"]) }))
	case "resources":
		c.compareResources(part)
	case "serviceAccount": // It repeats serviceAccountName.
	default:
		c.name(part)
	}
}

// compareItems takes a list whose items have names.
func (c *comparison) compareItems(list field, compare func(field)) {
	items := field{path: list.path, from: byName(list.from), to: byName(list.to)}.entries()
	if len(items) == 0 {
		c.name(list) // Only the order differs.
	}
	for _, item := range items {
		compare(item)
	}
}

func (c *comparison) compareContainer(container field) {
	if container.from == nil || container.to == nil {
		c.show(container, func(value any) string { return scalar(asObject(value)["image"]) })
		return
	}
	for _, part := range container.members() {
		switch strings.TrimPrefix(part.path, container.path+".") {
		case "image":
			c.show(part, scalar)
		case "resources":
			c.compareResources(part)
		case "ports":
			c.show(part, eachItem(func(port map[string]any) string {
				return phrase.Join("/", scalar(port["containerPort"]), scalar(port["protocol"]))
			}))
		case "env":
			c.compareItems(part, c.compareVariable)
		case "envFrom":
			c.show(part, references)
		default:
			c.name(part)
		}
	}
}

func (c *comparison) compareVariable(variable field) {
	if asObject(variable.from)["value"] != nil || asObject(variable.to)["value"] != nil {
		c.name(variable)
	} else {
		c.show(variable, references)
	}
}

func (c *comparison) compareResources(resources field) {
	for _, kind := range resources.members() {
		amounts := kind.members()
		if len(amounts) == 0 {
			c.name(kind)
		}
		for _, amount := range amounts {
			c.show(amount, scalar)
		}
	}
}

// members returns the members of an object that differ, as path.name.
func (f field) members() []field {
	return f.differing(func(key string) string { return phrase.Join(".", f.path, key) })
}

// entries returns the entries of a map that differ, as path[key].
func (f field) entries() []field {
	return f.differing(func(key string) string { return f.path + "[" + key + "]" })
}

func (f field) differing(pathOf func(key string) string) []field {
	from, to := asObject(f.from), asObject(f.to)
	keys := slices.AppendSeq(slices.Collect(maps.Keys(from)), maps.Keys(to))
	slices.Sort(keys)
	var fields []field
	for _, key := range slices.Compact(keys) {
		if !reflect.DeepEqual(from[key], to[key]) {
			fields = append(fields, field{path: pathOf(key), from: from[key], to: to[key]})
		}
	}
	return fields
}

func asObject(value any) map[string]any {
	object, _ := value.(map[string]any)
	return object
}

func byName(list any) map[string]any {
	items, _ := list.([]any)
	named := map[string]any{}
	for _, item := range items {
		named[scalar(asObject(item)["name"])] = item
	}
	return named
}

func scalar(value any) string {
	if value == nil {
		return ""
	}
	return fmt.Sprint(value)
}

func eachItem(describe func(map[string]any) string) func(any) string {
	return func(list any) string {
		items, _ := list.([]any)
		var texts []string
		for _, item := range items {
			texts = append(texts, describe(asObject(item)))
		}
		return phrase.Join(", ", texts...)
	}
}

// references names the ConfigMaps, Secrets and claims that a value refers to.
func references(value any) string {
	if _, isList := value.([]any); isList {
		return eachItem(func(item map[string]any) string { return references(item) })(value)
	}
	object := asObject(value)
	var found []string
	for _, key := range slices.Sorted(maps.Keys(object)) {
		kind := referredKind(key)
		if kind == "" {
			found = append(found, references(object[key]))
			continue
		}
		reference := asObject(object[key])
		name := cmp.Or(scalar(reference["name"]), scalar(reference["secretName"]), scalar(reference["claimName"]))
		found = append(found, phrase.Join("/", kind, name, scalar(reference["key"])))
	}
	return phrase.Join(", ", found...)
}

func referredKind(key string) string {
	switch key {
	case "configMap", "configMapRef", "configMapKeyRef":
		return "configmap"
	case "secret", "secretRef", "secretKeyRef":
		return "secret"
	case "persistentVolumeClaim":
		return "pvc"
	}
	return ""
}
