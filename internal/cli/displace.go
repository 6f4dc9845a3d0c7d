package cli

import (
	"slices"
	"strconv"
	"strings"
)

var (
	addressFlags    = []string{"server", "certificate-authority", "tls-server-name", "insecure-skip-tls-verify"}
	credentialFlags = []string{"token", "client-certificate", "client-key", "username", "password"}
)

// fromFiles returns the settings of the files that apply to this run. A file serves a whole pipeline and many teams,
// so it yields wherever it would overrule, contradict or disturb what this run was asked to do.
func (in *invocation) fromFiles(given []setting) []setting {
	isDryRun, _ := strconv.ParseBool(lastValue(given, "dry-run"))
	return slices.DeleteFunc(withoutDisplaced(in.files.settings, given), func(s setting) bool {
		return slices.Contains(in.notFromFiles, s.flag.Name) ||
			isDryRun && namesOutput(s.flag) ||
			in.namesTargets() && (s.flag.Name == "selector" || s.flag.Name == "all-namespaces")
	})
}

// namesTargets reports whether the operands are names, as opposed to a type alone.
func (in *invocation) namesTargets() bool {
	return in.takesTargets && (len(in.args) > 1 || len(in.args) == 1 && strings.Contains(in.args[0], "/"))
}

// withoutDisplaced returns the weaker settings that no stronger one displaces.
func withoutDisplaced(weaker, stronger []setting) []setting {
	kept := slices.Clone(weaker)
	for _, s := range stronger {
		kept = slices.DeleteFunc(kept, s.displaces)
	}
	return kept
}

// displaces reports whether the setting answers the question that a weaker one answers through another flag.
func (s setting) displaces(weaker setting) bool {
	isAmong := func(names ...string) bool { return slices.Contains(names, weaker.flag.Name) }
	if s.value == "" && s.flag.Name != "after-revision" {
		return false
	}
	switch s.flag.Name {
	case "context":
		return isAmong(addressFlags...) || isAmong(credentialFlags...) || isAmong("cluster", "user")
	case "kubeconfig":
		return isAmong(addressFlags...) || isAmong(credentialFlags...)
	case "cluster":
		return isAmong(addressFlags...)
	case "user":
		return isAmong(credentialFlags...)
	case "certificate-authority":
		return isAmong("insecure-skip-tls-verify")
	case "namespace":
		return isAmong("all-namespaces")
	case "filename":
		return isAmong("selector")
	case "revision":
		return isAmong("after-revision")
	case "after-revision":
		return isAmong("revision")
	case "log-lines":
		return s.value == "0" && isAmong("logs")
	case "watch":
		watches, _ := strconv.ParseBool(s.value)
		return !watches && (isAmong("analysis", "compare", "on-failure") || isAmong("on-pause") && weaker.value == "promote")
	default:
		return false
	}
}
