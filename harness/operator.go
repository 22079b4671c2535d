package harness

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/podstall/podstall/harness/internal/cluster"
	"github.com/podstall/podstall/harness/internal/cluster/existing"
	"github.com/podstall/podstall/harness/internal/operator"
	"github.com/podstall/podstall/scenarios"
)

// OperatorOptions say where the mock operator runs on its own.
type OperatorOptions struct {
	Cluster ClusterOptions
	// Namespace is the only one that the operator reads or changes.
	Namespace string
	// Settings are as in a scenario. Manages and Command are not used: the mock
	// manages every pod with the label scenarios.LabelDatabase.
	Settings scenarios.Operator
	Log      io.Writer
}

// RunOperator runs the mock operator outside any trial, until ctx ends. Like a
// real operator, it leaves its finalizers on the pods.
func RunOperator(ctx context.Context, options OperatorOptions) error {
	mock, err := newOperator(options)
	if err != nil {
		return cluster.Refusal{Err: err}
	}
	mock.Launch(time.Now())
	return mock.Run(ctx)
}

func newOperator(options OperatorOptions) (*operator.Operator, error) {
	if options.Namespace == "" {
		return nil, errors.New("name the one namespace that the operator may change, with --namespace")
	}
	if problems := validation.IsDNS1123Label(options.Namespace); len(problems) > 0 {
		return nil, fmt.Errorf("namespace %q: %s", options.Namespace, problems[0])
	}
	settings := options.Settings
	settings.Command = nil
	settings.SetDefaults()
	if err := settings.Validate(); err != nil {
		return nil, err
	}
	_, config, err := existing.LoadKubeconfig(options.Cluster.Kubeconfig, options.Cluster.Context)
	if err != nil {
		return nil, err
	}
	// kopf does not limit its own requests.
	config.QPS = -1
	return operator.New(operator.Options{
		Settings: settings, Namespaces: []string{options.Namespace}, Config: config, Log: options.Log,
	})
}
