package redact

import (
	"encoding/base64"
	"slices"
)

// Variable is a named value of a Kubernetes object.
type Variable struct {
	Name, Value string
	// InSecret says that a Secret holds it, which makes it a credential under nearly any name.
	InSecret bool
}

// Variables returns the environment variables of all containers in decoded JSON, however deep they lie.
func Variables(tree any) []Variable {
	var found []Variable
	switch tree := tree.(type) {
	case []any:
		for _, item := range tree {
			found = append(found, Variables(item)...)
		}
	case map[string]any:
		variables, _ := tree["env"].([]any)
		for _, item := range variables {
			variable, _ := item.(map[string]any)
			name, _ := variable["name"].(string)
			value, _ := variable["value"].(string)
			found = append(found, Variable{Name: name, Value: value})
		}
		for _, child := range tree {
			found = append(found, Variables(child)...)
		}
	}
	return found
}

// SecretData returns the entries of a Secret's data, which is in base64, and of its stringData.
func SecretData(data, stringData any) []Variable {
	var found []Variable
	encoded, _ := data.(map[string]any)
	for name, value := range encoded {
		text, _ := value.(string)
		// The API server's refusal may quote a value that somebody forgot to encode.
		if decoded, err := base64.StdEncoding.DecodeString(text); err == nil {
			text = string(decoded)
		}
		found = append(found, Variable{Name: name, Value: text, InSecret: true})
	}
	plain, _ := stringData.(map[string]any)
	for name, value := range plain {
		text, _ := value.(string)
		found = append(found, Variable{Name: name, Value: text, InSecret: true})
	}
	return found
}

// AddVariables calls AddVariable for each. Of a Secret, only settings such as DB_HOST stay readable.
func (r *Redactor) AddVariables(variables []Variable) {
	for _, variable := range variables {
		r.AddVariable(variable.Name, variable.Value)
		if variable.InSecret && !isSetting(variable.Name) {
			r.AddLikely(variable.Value)
		}
	}
}

// isSetting leaves out addresses, since the path of a webhook is its credential.
func isSetting(name string) bool {
	words := wordsOf(name)
	if len(words) == 0 {
		return false
	}
	last := words[len(words)-1]
	return slices.Contains(settingWords, last) && last != "url" && last != "uri"
}
