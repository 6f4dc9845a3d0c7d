// Package deps holds requirements that no package imports yet.
package deps

import (
	_ "github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	_ "github.com/argoproj/argo-rollouts/utils/evaluate"
	_ "github.com/argoproj/argo-rollouts/utils/template"
	_ "github.com/expr-lang/expr"
	_ "github.com/spf13/cobra"
	_ "github.com/stretchr/testify/require"
	_ "go.uber.org/goleak"
	_ "golang.org/x/term"
	_ "k8s.io/api/apps/v1"
	_ "k8s.io/client-go/tools/clientcmd"
	_ "open-cluster-management.io/api/cluster/v1alpha1"
	_ "pgregory.net/rapid"
	_ "sigs.k8s.io/yaml"
)
