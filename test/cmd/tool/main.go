// Command tool prints the path of each pinned program that it is given, installing those that are missing.
package main

import (
	"context"
	"fmt"
	"os"

	"github.com/rollout-gate/rollout-gate/test/toolbox"
)

func main() {
	for _, program := range os.Args[1:] {
		path, err := toolbox.Path(context.Background(), program)
		if err != nil {
			fmt.Fprintln(os.Stderr, err)
			os.Exit(1)
		}
		fmt.Println(path)
	}
}
