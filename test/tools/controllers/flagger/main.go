// Command flagger runs Flagger's controller with no server. Flagger's own command listens on every interface, and
// ends if it cannot.
package main

import (
	"flag"
	"log"
	"time"

	"github.com/fluxcd/flagger/pkg/canary"
	"github.com/fluxcd/flagger/pkg/client/clientset/versioned"
	"github.com/fluxcd/flagger/pkg/client/informers/externalversions"
	"github.com/fluxcd/flagger/pkg/controller"
	"github.com/fluxcd/flagger/pkg/metrics/observers"
	"github.com/fluxcd/flagger/pkg/notifier"
	"github.com/fluxcd/flagger/pkg/router"
	"github.com/fluxcd/flagger/pkg/signals"
	"go.uber.org/zap"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/clientcmd"
)

func main() {
	kubeconfig := flag.String("kubeconfig", "", "the cluster to work in")
	prometheus := flag.String("metrics-server", "", "the address of a server that answers as Prometheus does")
	flag.Parse()
	if err := run(*kubeconfig, *prometheus); err != nil {
		log.Fatal(err)
	}
}

func run(kubeconfig, prometheus string) error {
	config, err := clientcmd.BuildConfigFromFlags("", kubeconfig)
	if err != nil {
		return err
	}
	config.QPS = -1
	metrics, err := observers.NewFactory(prometheus)
	if err != nil {
		return err
	}
	core := kubernetes.NewForConfigOrDie(config)
	own := versioned.NewForConfigOrDie(config)
	logger := zap.NewExample().Sugar()
	stop := signals.SetupSignalHandler()

	factory := externalversions.NewSharedInformerFactory(own, 30*time.Second)
	resources := factory.Flagger().V1beta1()
	informers := controller.Informers{
		CanaryInformer: resources.Canaries(),
		MetricInformer: resources.MetricTemplates(),
		AlertInformer:  resources.AlertProviders(),
	}
	// The factory starts only the informers that were asked for.
	informers.MetricInformer.Informer()
	informers.AlertInformer.Informer()

	tracker := &canary.ConfigTracker{Logger: logger, KubeClient: core, FlaggerClient: own}
	workloads := canary.NewFactory(core, own, tracker, []string{"app"}, []string{""}, logger)
	routers := router.NewFactory(config, core, own, "", "", logger, own, true)
	const lookForCanariesEvery = 500 * time.Millisecond
	flagger := controller.NewController(core, own, informers, lookForCanariesEvery, logger, &notifier.NopNotifier{},
		workloads, routers, metrics, "kubernetes", "", "", "", false)
	factory.Start(stop)
	factory.WaitForCacheSync(stop)
	return flagger.Run(2, stop)
}
