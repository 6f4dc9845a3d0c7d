// Package toolbox installs the programs that the tests run, at pinned versions, in the user's cache folder.
package toolbox

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// A bundle is a set of conda-forge packages that are installed together.
type bundle struct {
	name     string
	packages []string
}

var controlPlane = bundle{"control-plane", []string{"kubernetes-server=1.34.3", "kubernetes-client=1.34.3", "etcd=3.4.16"}}

var bundles = map[string]bundle{
	"etcd":                    controlPlane,
	"kube-apiserver":          controlPlane,
	"kube-controller-manager": controlPlane,
	"kubectl":                 controlPlane,
	"prometheus":              {"prometheus", []string{"prometheus=2.34.0"}},
	"act":                     {"act", []string{"act=0.2.87"}},
	"actionlint":              {"actionlint", []string{"actionlint=1.7.12"}},
	"argocd":                  {"argocd", []string{"argocd-cli=3.4.3"}},
	"redis-server":            {"redis", []string{"redis-server=8.8.0"}},
	"golangci-lint":           {"golangci-lint", []string{"golangci-lint=2.12.2"}},
	"helm":                    {"helm", []string{"kubernetes-helm=4.2.0"}},
	"helm3":                   {"helm", []string{"kubernetes-helm=3.19.0"}},
	"jq":                      {"jq", []string{"jq=1.8.2"}},
	"shellcheck":              {"shellcheck", []string{"shellcheck=0.11.0"}},
}

// installedAs holds the file names of the programs that are known here by another.
var installedAs = map[string]string{"helm3": "helm"}

// Path returns where a program is, installing it first if need be. A program in the folder that TESTBED_TOOLS
// names is used as it is. Without micromamba, the control plane is built from source.
func Path(ctx context.Context, program string) (string, error) {
	wanted, known := bundles[program]
	if !known {
		return "", fmt.Errorf("no tool is called %q", program)
	}
	if own := os.Getenv("TESTBED_TOOLS"); own != "" && exists(filepath.Join(own, program)) {
		return filepath.Join(own, program), nil
	}
	if _, err := exec.LookPath("micromamba"); err != nil && sourcePackages[program] != "" {
		return buildFromSource(ctx, program)
	}
	folder, err := Ensure(wanted.name+"-"+wanted.versions(), func(folder string) error { return wanted.install(ctx, folder) })
	return filepath.Join(folder, "bin", cmp.Or(installedAs[program], program)), err
}

func (b bundle) versions() string {
	versions := make([]string, len(b.packages))
	for i, spec := range b.packages {
		_, versions[i], _ = strings.Cut(spec, "=")
	}
	return strings.Join(versions, "-")
}

func (b bundle) install(ctx context.Context, folder string) error {
	packages := strings.Join(b.packages, " ")
	if _, err := exec.LookPath("micromamba"); err != nil {
		return fmt.Errorf("%s is needed: install micromamba, which fetches it, or set TESTBED_TOOLS to a folder that holds it", packages)
	}
	fmt.Fprintln(os.Stderr, "Installing", packages)
	args := []string{"create", "--yes", "--quiet", "--prefix", folder, "--override-channels", "--channel", "conda-forge"}
	return Run(exec.CommandContext(ctx, "micromamba", append(args, b.packages...)...))
}
