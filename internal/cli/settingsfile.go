package cli

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/pflag"
	"go.yaml.in/yaml/v2"

	"github.com/rollout-gate/rollout-gate/internal/analysis/template"
	"github.com/rollout-gate/rollout-gate/internal/yamldoc"
)

const (
	configFlag = "config"
	argFlag    = "arg"
	// schemaKey is how a JSON file names its schema to an editor.
	schemaKey = "$schema"
)

func bindConfigFlag(flags *pflag.FlagSet) {
	flags.StringArray(configFlag, nil, "Read defaults for the flags from this YAML `file`; a later file wins")
	mark(flags, inputAnnotation, configFlag)
}

// settingsFiles is what the files of --config say together.
type settingsFiles struct {
	// settings are bound to the flags of [everyFlag].
	settings []setting
	// err is the first mistake. The other keys are still read, so that the outputs that they name are written.
	err error
}

// readSettingsFiles reads the files that the settings name, once, since one may be a pipe.
func (in *invocation) readSettingsFiles(settings []setting) *settingsFiles {
	if in.files != nil {
		return in.files
	}
	in.files = &settingsFiles{}
	for _, s := range settings {
		if s.flag.Name == configFlag && in.flags.Lookup(configFlag) != nil {
			in.files.read(s)
		}
	}
	return in.files
}

func (f *settingsFiles) fail(err error) { f.err = cmp.Or(f.err, err) }

func (f *settingsFiles) read(named setting) {
	path := named.value
	if path == "" {
		f.fail(fmt.Errorf("%s is empty; is a variable in the script not set?", named.source()))
		return
	}
	values, err := readSettingsFile(path)
	f.fail(err)
	earlier := f.settings
	f.settings = nil
	flags := fileFlags()
	for _, key := range slices.Sorted(maps.Keys(values)) {
		flag := flags.Lookup(key)
		if flag == nil {
			f.fail(unknownKey(path, key, flags))
			continue
		}
		// Arguments merge by name. Any other key replaces what earlier files say, even with an empty list.
		if key != argFlag {
			earlier = slices.DeleteFunc(earlier, func(s setting) bool { return s.flag.Name == key })
		}
		f.fail(f.add(path, flag, values[key]))
	}
	f.settings = append(withoutDisplaced(earlier, f.settings), f.settings...)
}

// fileValue is the value of one key.
type fileValue struct {
	decoded any
	// written is a single value as the file spells it. YAML takes the number 0600 for 384.
	written string
}

// readSettingsFile returns the keys that it could read, even with an error.
func readSettingsFile(path string) (map[string]fileValue, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, yamldoc.FileError(path, err)
	}
	defer file.Close()
	var text bytes.Buffer
	var documents []yamldoc.Document
	err = yamldoc.Visit(path, io.TeeReader(file, &text), func(document yamldoc.Document) error {
		documents = append(documents, document)
		return nil
	})
	switch {
	case err != nil:
		return nil, err
	case len(documents) == 0 && bytes.ContainsRune(text.Bytes(), '#'):
		return nil, nil
	case len(documents) == 0:
		// This is what a failed download or query leaves, and the checks that the file switches on would not run.
		return nil, fmt.Errorf("%s is empty; if it is meant to set nothing, write {} or a comment in it", path)
	case len(documents) > 1:
		err = fmt.Errorf("%s holds %d documents, but a settings file has one", path, len(documents))
	}
	var decoded map[string]any
	if strictErr := documents[0].DecodeStrict(&decoded); strictErr != nil {
		err = cmp.Or(err, strictErr)
		_ = documents[0].Decode(&decoded) // A duplicate key leaves the others readable.
	}
	var written map[string]string
	_ = yaml.Unmarshal(text.Bytes(), &written) // It reports each list and mapping, and still reads the rest.
	values := map[string]fileValue{}
	for key, value := range decoded {
		values[key] = fileValue{decoded: value, written: cmp.Or(written[key], fmt.Sprint(value))}
	}
	delete(values, schemaKey)
	return values, err
}

func (f *settingsFiles) add(path string, flag *pflag.Flag, value fileValue) error {
	texts, err := fileValues(flag, value)
	if err != nil {
		return fmt.Errorf("%s: %s %w", path, flag.Name, err)
	}
	for _, text := range texts {
		s := setting{flag: flag, value: besideFile(path, flag, expandHome(flag, text)), file: path}
		// This flag belongs to no run. Setting it finds a bad value, even one that a stronger source hides for now.
		if err := s.apply(); err != nil {
			return err
		}
		f.settings = append(f.settings, s)
	}
	return nil
}

// fileFlags returns the flags that a file can hold: those of any command, since one file serves a whole pipeline.
func fileFlags() *pflag.FlagSet {
	flags := newFlagSet()
	everyFlag().VisitAll(func(flag *pflag.Flag) {
		if !flag.Hidden && !slices.Contains(commandLineOnly, flag.Name) {
			flags.AddFlag(flag)
		}
	})
	return flags
}

// commandLineOnly are the flags that no file can hold. From a shared file, --dry-run would pass every team's step.
var commandLineOnly = []string{configFlag, "dry-run", "print-role", "schema"}

func unknownKey(path, key string, flags *pflag.FlagSet) error {
	if slices.Contains(commandLineOnly, key) {
		return fmt.Errorf("%s: %s cannot be set in a file; pass --%[2]s", path, key)
	}
	var names []string
	flags.VisitAll(func(flag *pflag.Flag) { names = append(names, flag.Name) })
	if meant := closestFlag(strings.TrimLeft(key, "-"), names); meant != "" {
		return fmt.Errorf("%s: %s is not a setting; did you mean %s?", path, quote(key), meant)
	}
	return fmt.Errorf("%s: %s is not a setting; the keys are the names of flags, as in progress-deadline: 5m", path, quote(key))
}

// takesNumber reports whether a file may give the flag a bare number. Elsewhere YAML would turn 1.10 into 1.1.
func takesNumber(flag *pflag.Flag) bool {
	return slices.Contains([]string{"int", "duration"}, flag.Value.Type()) ||
		slices.Contains([]string{"min-available", "max-error-increase"}, flag.Name)
}

// fileValues returns a key's value as the command line would give it. Its errors never quote the value.
func fileValues(flag *pflag.Flag, given fileValue) ([]string, error) {
	isSwitch := flag.Value.Type() == "bool"
	switch value := given.decoded.(type) {
	case nil:
		return nil, errors.New("has no value; give it one, or remove the key")
	case string:
		if !isSwitch && flag.Value.Type() != "int" {
			return textValues(flag, value)
		}
	case bool:
		if isSwitch {
			return []string{strconv.FormatBool(value)}, nil
		}
	case int64, float64:
		if takesNumber(flag) {
			return []string{given.written}, nil
		}
	case []any:
		if isRepeatable(flag) {
			return listValues(value)
		}
	case map[string]any:
		if flag.Name == argFlag {
			return argValues(value)
		}
	}
	return nil, errors.New("must be " + expectedValue(flag))
}

func expectedValue(flag *pflag.Flag) string {
	switch {
	case flag.Annotations[choicesAnnotation] != nil:
		return wordList(flag.Annotations[choicesAnnotation], "or")
	case flag.Name == argFlag:
		return "a mapping from names to values"
	case isRepeatable(flag):
		return "text, or a list of texts"
	case flag.Value.Type() == "bool":
		return "true or false, with no quotes"
	case flag.Value.Type() == "int":
		return "a whole number, with no quotes"
	case flag.Value.Type() == "duration":
		return "a duration such as 90s, 5m or 1h30m"
	default:
		return "one piece of text; put it in quotes"
	}
}

// textValues takes one value from each line, as a variable does.
func textValues(flag *pflag.Flag, text string) ([]string, error) {
	switch lines := linesOf(text); {
	case len(lines) == 0:
		return []string{""}, nil
	case len(lines) > 1 && !isRepeatable(flag):
		return nil, errors.New("takes one value, but holds several lines")
	default:
		return lines, nil
	}
}

func listValues(items []any) ([]string, error) {
	texts := make([]string, len(items))
	for i, item := range items {
		text, isText := item.(string)
		if !isText {
			return nil, fmt.Errorf("must be a list of texts, and item %d is not; put it in quotes", i+1)
		}
		if len(linesOf(text)) > 1 {
			return nil, fmt.Errorf("takes one value in each item, but item %d holds several lines", i+1)
		}
		texts[i] = strings.TrimSpace(text)
	}
	return texts, nil
}

func argValues(args map[string]any) ([]string, error) {
	var pairs []string
	for _, name := range slices.Sorted(maps.Keys(args)) {
		text, isText := args[name].(string)
		if !isText {
			return nil, fmt.Errorf("%s must be text; put it in quotes", quote(name))
		}
		pairs = append(pairs, name+"="+strings.TrimSpace(text))
	}
	return pairs, nil
}

// besideFile makes the path of an input start at the settings file, so that shared files can name their neighbors.
func besideFile(settingsFile string, flag *pflag.Flag, value string) string {
	switch {
	case !namesInput(flag), flag.Name == "state", value == "", value == "-", filepath.IsAbs(value):
		return value
	case flag.Name == "analysis" && template.IsReference(value):
		return value
	}
	return filepath.Join(filepath.Dir(settingsFile), value)
}

// below puts weaker settings under stronger ones. Arguments merge by name, so the weaker ones stay, as defaults.
func below(weaker, stronger []setting) []setting {
	var merged []setting
	for _, s := range weaker {
		overridden := hasSetting(stronger, s.flag.Name)
		s.isDefaultArg = s.flag.Name == argFlag && (overridden || s.file != "")
		if !overridden || s.isDefaultArg {
			merged = append(merged, s)
		}
	}
	return append(merged, stronger...)
}
