// Command startup is the least that a program built on the gate's two main libraries must do for one finished
// Deployment. It loads client-go and Argo Rollouts' evaluator, makes two round trips and decodes nothing.
//
// Its argument is the name of a Deployment in the namespace of KUBECONFIG.
package main

import (
	"context"
	"errors"
	"io"
	"log"
	"net/http"
	"os"

	"github.com/argoproj/argo-rollouts/utils/evaluate"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
)

func main() {
	// The linker would drop an evaluator that no path calls.
	if condition := os.Getenv("CONDITION"); condition != "" {
		log.Print(evaluate.EvalCondition(nil, condition))
	}
	if err := fetch(os.Args[1]); err != nil {
		log.Fatal(err)
	}
}

func fetch(name string) error {
	kubeconfig := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(clientcmd.NewDefaultClientConfigLoadingRules(), nil)
	config, err := kubeconfig.ClientConfig()
	if err != nil {
		return err
	}
	namespace, _, err := kubeconfig.Namespace()
	if err != nil {
		return err
	}
	client, err := rest.HTTPClientFor(config)
	if err != nil {
		return err
	}
	if err := get(client, config.Host+"/apis/apps/v1/namespaces/"+namespace+"/deployments/"+name); err != nil {
		return err
	}
	return get(client, config.Host+"/api/v1/namespaces/"+namespace+"/pods")
}

func get(client *http.Client, url string) error {
	request, err := http.NewRequestWithContext(context.Background(), http.MethodGet, url, nil)
	if err != nil {
		return err
	}
	response, err := client.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return errors.New(response.Status)
	}
	_, err = io.Copy(io.Discard, response.Body)
	return err
}
