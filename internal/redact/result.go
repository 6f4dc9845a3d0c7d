package redact

import (
	"reflect"
	"slices"

	"github.com/rollout-gate/rollout-gate/pkg/result"
)

// nameFields identify something or are meant to be run, so a shape that they happen to have must not change them.
// Every other string is masked as text, which covers the fields that a later release adds.
var nameFields = []string{
	"APIVersion", "Kind", "Namespace", "Name", "UID", "Group", "Cluster", "Context", "Kubeconfig", "Reason",
	"Provider", "Revision", "PreviousRevision", "ToRevision", "UnscaledDigest", "Images", "Field", "From", "To",
	"Pod", "Pods", "SlowestPod", "Container",
	"Command", "RollbackCommand", "BeforeRollbackCommand", "AfterRollbackCommand",
}

// Result masks every string of a result. It replaces the slices and pointers that lead to a masked string
// and never writes through them, so another copy of the result stays as it was.
func (r *Redactor) Result(outcome *result.Result) { maskStruct(r, outcome) }

// Update masks an update as Result does a result.
func (r *Redactor) Update(update *result.Update) { maskStruct(r, update) }

// Milestone masks a milestone as Result does a result.
func (r *Redactor) Milestone(milestone *result.Milestone) { maskStruct(r, milestone) }

func maskStruct[T any](r *Redactor, target *T) {
	if target == nil {
		return
	}
	value := reflect.ValueOf(target).Elem()
	if masked, changed := r.mask(value, ""); changed {
		value.Set(masked)
	}
}

// mask returns a masked copy of the value of the named field, or false if there was nothing to mask.
func (r *Redactor) mask(value reflect.Value, field string) (reflect.Value, bool) {
	switch value.Kind() {
	case reflect.String:
		return r.maskString(value, field)
	case reflect.Pointer:
		if value.IsNil() {
			return value, false
		}
		masked, changed := r.mask(value.Elem(), field)
		if !changed {
			return value, false
		}
		pointer := reflect.New(masked.Type())
		pointer.Elem().Set(masked)
		return pointer, true
	case reflect.Slice:
		return r.maskSlice(value, field)
	case reflect.Struct:
		return r.maskFields(value)
	default:
		return value, false
	}
}

func (r *Redactor) maskString(value reflect.Value, field string) (reflect.Value, bool) {
	// A string type of its own, such as Outcome, holds one of the gate's constants.
	if value.Type() != reflect.TypeFor[string]() || value.Len() == 0 {
		return value, false
	}
	mask := r.Text
	if slices.Contains(nameFields, field) {
		mask = r.Name
	}
	masked := mask(value.String())
	return reflect.ValueOf(masked), masked != value.String()
}

func (r *Redactor) maskSlice(value reflect.Value, field string) (reflect.Value, bool) {
	var clone reflect.Value
	for i := range value.Len() {
		masked, changed := r.mask(value.Index(i), field)
		if !changed {
			continue
		}
		if !clone.IsValid() {
			clone = reflect.MakeSlice(value.Type(), value.Len(), value.Len())
			reflect.Copy(clone, value)
		}
		clone.Index(i).Set(masked)
	}
	return clone, clone.IsValid()
}

func (r *Redactor) maskFields(value reflect.Value) (reflect.Value, bool) {
	var clone reflect.Value
	for field, fieldValue := range value.Fields() {
		if !field.IsExported() {
			continue
		}
		masked, changed := r.mask(fieldValue, field.Name)
		if !changed {
			continue
		}
		if !clone.IsValid() {
			clone = reflect.New(value.Type()).Elem()
			clone.Set(value)
		}
		clone.FieldByIndex(field.Index).Set(masked)
	}
	return clone, clone.IsValid()
}
