package apiserver

import (
	"cmp"
	"fmt"
	"regexp"
)

const (
	loadError = `(?s)error loading config file ("[^"]*"): (.*)`
	// safeDetail matches the parts of a loader's error that hold none of the file's values.
	safeDetail = `^yaml: line \d+: [a-z <>':,-]+$` +
		`|duplicate name "[^"]*"` +
		`|illegal base64 data at input byte \d+` +
		`|cannot unmarshal [a-z]+ into Go struct field \S+` +
		`|(?:permission denied|is a directory)$`
)

// ConfigError says why a kubeconfig cannot be used. client-go's own message can quote the file, tokens included.
func ConfigError(err error) error {
	match := regexp.MustCompile(loadError).FindStringSubmatch(err.Error())
	if match == nil {
		return fmt.Errorf("kubeconfig: %w", err)
	}
	detail := regexp.MustCompile(safeDetail).FindString(match[2])
	return fmt.Errorf("kubeconfig %s cannot be read: %s", match[1],
		cmp.Or(detail, "it is not a well-formed kubeconfig; `kubectl config view` says why"))
}
