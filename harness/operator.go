package harness

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/podstall/podstall/harness/internal/cluster/existing"
	"github.com/podstall/podstall/harness/internal/operator"
	"github.com/podstall/podstall/scenarios"
)

// OperatorOptions say where the mock operator runs on its own.
type OperatorOptions struct {
	// Kubeconfig and Context choose the cluster, by default as kubectl does.
	Kubeconfig, Context string
	// Namespace is the only one that the operator reads or changes.
	Namespace string
	// Settings are as in a scenario. Manages and Command are not used: the mock
	// manages every pod with the label scenarios.LabelDatabase.
	Settings scenarios.Operator
	Log      io.Writer
}

// An Operator is the mock operator, outside any trial.
type Operator struct{ mock *operator.Operator }

// NewOperator checks the options, and does not yet touch the cluster.
func NewOperator(options OperatorOptions) (*Operator, error) {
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
	_, config, err := existing.LoadKubeconfig(options.Kubeconfig, options.Context)
	if err != nil {
		return nil, err
	}
	// kopf does not limit its own requests.
	config.QPS = -1
	mock, err := operator.New(operator.Options{Settings: settings, Namespaces: []string{options.Namespace}, Config: config, Log: options.Log})
	if err != nil {
		return nil, err
	}
	return &Operator{mock}, nil
}

// Run manages pods until ctx ends. Like a real operator, it leaves its
// finalizers on them.
func (o *Operator) Run(ctx context.Context) error {
	o.mock.Launch(time.Now())
	return o.mock.Run(ctx)
}
