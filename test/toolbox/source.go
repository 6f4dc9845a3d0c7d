package toolbox

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
)

// sourceVersion is the version of k8s.io/kubernetes in source/go.mod.
const sourceVersion = "v1.34.5"

var sourcePackages = map[string]string{
	"etcd":                    "go.etcd.io/etcd/server/v3",
	"kube-apiserver":          "k8s.io/kubernetes/cmd/kube-apiserver",
	"kube-controller-manager": "k8s.io/kubernetes/cmd/kube-controller-manager",
	"kubectl":                 "k8s.io/kubernetes/cmd/kubectl",
}

func buildFromSource(ctx context.Context, program string) (string, error) {
	root, err := Root()
	if err != nil {
		return "", err
	}
	folder, err := Ensure(program+"-source-"+sourceVersion, func(folder string) error {
		fmt.Fprintf(os.Stderr, "Building %s from source, which takes minutes, once. With micromamba on PATH it is fetched in seconds.\n", program)
		build := exec.CommandContext(ctx, "go", "build", "-C", filepath.Join(root, "test", "toolbox", "source"),
			"-gcflags=all=-dwarf=false", "-gcflags=std=",
			"-ldflags=-s -w -X k8s.io/component-base/version.gitVersion="+sourceVersion,
			"-o", filepath.Join(folder, program), sourcePackages[program])
		build.Env = append(os.Environ(), "CGO_ENABLED=0", "GOWORK=off")
		return Run(build)
	})
	return filepath.Join(folder, program), err
}
