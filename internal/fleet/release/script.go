package release

import (
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

const (
	// unknownValue stands for text that a script works out as it runs. No file has it in its name.
	unknownValue   = "\uFFFD"
	maxScriptBytes = 1 << 20
)

var (
	shellInterpreter = regexp.MustCompile(`^#! ?(/\S+/env +|\S*/)(ba|da)?sh\s`)
	commandFlag      = regexp.MustCompile(`^-[a-z]*c[a-z]*$`)
	// The values of these variables come from the command's own words, or from the plan.
	passedIn = regexp.MustCompile(`^([0-9]+|[-@*#?$!]|ROLLOUT_GATE_FLEET_.*|KUBECONFIG)$`)
	volatile = regexp.MustCompile(`^(S?RANDOM|SECONDS|EPOCH.*)$`)
)

func (s *scan) shell(args []string) {
	for i, arg := range args {
		switch {
		case commandFlag.MatchString(arg) && i+1 < len(args):
			s.script(args[i+1])
			return
		case !strings.HasPrefix(arg, "-"):
			s.scriptFile(arg, readScript(arg))
			return
		}
	}
	s.doubt("a shell reads its commands from a pipe")
}

func (s *scan) executable(program string) {
	path, _ := exec.LookPath(program)
	if text := readScript(path); shellInterpreter.MatchString(text) {
		s.scriptFile(program, text)
		return
	}
	s.doubt("%s may read anything", strings.ReplaceAll(filepath.Base(program), unknownValue, "$..."))
}

// readScript returns nothing for a file that cannot be a script.
func readScript(path string) string {
	var text strings.Builder
	if info, err := os.Stat(path); err != nil || info.Size() > maxScriptBytes || copyFile(&text, path) != nil {
		return ""
	}
	return text.String()
}

func (s *scan) scriptFile(path, text string) {
	if text == "" {
		s.doubt("a shell runs a script that cannot be read ahead of time")
	}
	if !s.seen[path] {
		s.seen[path] = true
		s.add(path, text)
		s.script(text)
	}
}

// script scans every command of a shell script, whether or not a run would reach it.
func (s *scan) script(text string) {
	file, err := syntax.NewParser().Parse(strings.NewReader(text), "")
	if err != nil || strings.Contains(text, unknownValue) {
		s.doubt("a script cannot be understood ahead of time")
		return
	}
	syntax.Walk(file, s.declare)
	syntax.Walk(file, s.visit)
}

func (s *scan) declare(node syntax.Node) bool {
	switch node := node.(type) {
	case *syntax.Assign:
		if node.Name == nil {
			s.doubt("a script sets variables that are not known ahead of time")
			break
		}
		s.assigned[node.Name.Value] = true
	case *syntax.WordIter:
		s.assigned[node.Name.Value] = true
	case *syntax.FuncDecl:
		s.seen[node.Name.Value] = true
	}
	return true
}

func (s *scan) visit(node syntax.Node) bool {
	switch node := node.(type) {
	case *syntax.Word:
		// Expanding a word adds the variables that it reads.
		s.expand(node)
	case *syntax.ArithmCmd, *syntax.LetClause, *syntax.CStyleLoop:
		s.doubt("a script cannot be understood ahead of time")
	case *syntax.CallExpr:
		s.command(s.expand(node.Args...))
	case *syntax.Redirect:
		if node.Op == syntax.RdrIn || node.Op == syntax.RdrInOut {
			s.path(strings.Join(s.expand(node.Word), " "), false)
		}
	}
	return true
}

func (s *scan) expand(words ...*syntax.Word) []string {
	fields, err := expand.Fields(&expand.Config{
		Env:       expand.FuncEnviron(s.variable),
		ProcSubst: func(*syntax.ProcSubst) (string, error) { return unknownValue, nil },
		CmdSubst: func(out io.Writer, _ *syntax.CmdSubst) error {
			_, err := io.WriteString(out, unknownValue)
			return err
		},
	}, words...)
	if err != nil {
		s.doubt("a script cannot be understood ahead of time")
	}
	return fields
}

func (s *scan) variable(name string) string {
	switch {
	case name == "IFS":
		return ""
	case passedIn.MatchString(name):
		return unknownValue
	case volatile.MatchString(name):
		s.doubt("a script reads $%s", name)
	}
	value := s.getenv(name)
	s.add("$"+name, value)
	if s.assigned[name] {
		return unknownValue
	}
	return value
}
