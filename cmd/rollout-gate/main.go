// Command rollout-gate follows a Kubernetes rollout to a verdict, and says why.
package main

import (
	"os"

	"github.com/rollout-gate/rollout-gate/internal/cli"
)

func main() {
	ctx := cli.TakeOverProcess()
	os.Exit(cli.Run(ctx, cli.Process{
		Args:    os.Args[1:],
		Environ: os.Environ(),
		Stdin:   os.Stdin,
		Stdout:  os.Stdout,
		Stderr:  os.Stderr,
	}))
}
