// Command build builds the controllers ahead of the tests, whose time limits it would otherwise use up.
package main

import (
	"context"
	"fmt"
	"os"

	"github.com/rollout-gate/rollout-gate/test/tools"
)

func main() {
	for _, controller := range []tools.Controller{tools.ArgoRollouts, tools.Kueue, tools.KnativeServing, tools.KustomizeController, tools.Flagger} {
		path, err := controller.Build(context.Background())
		if err != nil {
			fmt.Fprintln(os.Stderr, err)
			os.Exit(1)
		}
		fmt.Println(path)
	}
}
