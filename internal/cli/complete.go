package cli

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/rollout-gate/rollout-gate/internal/apiserver"
	"github.com/rollout-gate/rollout-gate/internal/kinds"
	"github.com/rollout-gate/rollout-gate/internal/kube"
	"github.com/rollout-gate/rollout-gate/internal/kubeconfig"
	"github.com/rollout-gate/rollout-gate/internal/target"
)

// completionTimeout is how long a key press may wait for a cluster.
const completionTimeout = 2 * time.Second

// completer offers what the cluster and the kubeconfig hold. Whatever goes wrong, it offers nothing.
type completer struct{ process Process }

// addCompletions also replaces the completion of targets, which by itself knows only their types.
func (c completer) addCompletions(node *cobra.Command) {
	if node.ValidArgsFunction != nil {
		node.ValidArgsFunction = c.targets
	}
	for name, complete := range map[string]cobra.CompletionFunc{
		"namespace": c.namespaces, "context": c.contexts, "destination-context": c.contexts,
	} {
		if node.Flags().Lookup(name) != nil {
			cobra.CheckErr(node.RegisterFlagCompletionFunc(name, complete))
		}
	}
	for _, child := range node.Commands() {
		c.addCompletions(child)
	}
}

// connection reads the line so far, with the variables and settings files. Its last word is still being typed.
func (c completer) connection() *connectionFlags {
	all := everyFlag()
	in := newInvocation(waitCommand, c.process)
	typed := scanLeniently(all, c.process.Args[:len(c.process.Args)-1])
	given := mergeSettings(typed.settings, scanLeniently(all, in.env.extraArgs()).settings, in.env.settings(all))
	connection := &connectionFlags{}
	flags := newFlagSet()
	connection.bind(flags)
	applyAgain(flags, below(in.readSettingsFiles(given).settings, given))
	return connection
}

func (c completer) contexts(_ *cobra.Command, _ []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
	config, _ := c.connection().source().RawConfig()
	return offer(slices.Collect(maps.Keys(config.Contexts)), typed)
}

func (c completer) namespaces(_ *cobra.Command, _ []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
	return offer(c.ask(func(ctx context.Context, client *apiserver.Client, _ string) (names []string) {
		objects, _, _ := client.List(ctx, kube.Query{Resource: kube.Resource{Version: "v1", Plural: "namespaces"}})
		for _, object := range objects {
			names = append(names, object.Name)
		}
		return names
	}), typed)
}

func (c completer) targets(node *cobra.Command, earlier []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
	if kind, _, hasType := strings.Cut(typed, "/"); hasType {
		var references []string
		for _, name := range c.names(kind) {
			references = append(references, kind+"/"+name)
		}
		return offer(references, typed)
	}
	if len(earlier) > 0 && !strings.Contains(earlier[0], "/") {
		return offer(c.names(earlier[0]), typed)
	}
	return completeTypes(node, earlier, typed)
}

func (c completer) names(kind string) []string {
	return c.ask(func(ctx context.Context, client *apiserver.Client, namespace string) (names []string) {
		if strings.EqualFold(kind, "helm") {
			return helmReleases(ctx, client, namespace)
		}
		request, err := target.Parse(target.Spec{Args: []string{kind}})
		if err != nil {
			return nil
		}
		found, _ := request.Resolve(ctx, client, target.Scope{Catalog: kinds.Catalog(), Namespace: namespace, OutageTimeout: time.Nanosecond})
		for _, each := range found.Targets {
			names = append(names, each.Name)
		}
		return names
	})
}

// helmReleases leaves out the records of earlier revisions, which are most of them.
func helmReleases(ctx context.Context, client *apiserver.Client, namespace string) (names []string) {
	records, _, _ := client.List(ctx, kube.Query{Resource: kube.Secrets, Namespace: namespace, Labels: "owner=helm,status!=superseded"})
	for _, record := range records {
		names = append(names, record.Labels["name"])
	}
	return names
}

func (c completer) ask(list func(ctx context.Context, client *apiserver.Client, namespace string) []string) []string {
	connection := c.connection()
	cluster := kubeconfig.Load(connection.source(), connection.overrides)
	client, err := apiserver.New(cluster.Config, apiserver.Options{})
	if err != nil {
		return nil
	}
	defer client.Close()
	ctx, cancel := context.WithTimeout(context.Background(), completionTimeout)
	defer cancel()
	return list(ctx, client, cluster.Namespace)
}

func offer(words []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
	words = slices.DeleteFunc(words, func(word string) bool { return word == "" || !strings.HasPrefix(word, typed) })
	slices.Sort(words)
	return slices.Compact(words), cobra.ShellCompDirectiveNoFileComp
}
