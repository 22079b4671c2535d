package workload

import (
	"context"
	"crypto/rand"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"

	"github.com/podstall/podstall/harness/internal/cluster"
	"github.com/podstall/podstall/harness/internal/neighbour"
	"github.com/podstall/podstall/harness/internal/observe"
	"github.com/podstall/podstall/harness/internal/retry"
	"github.com/podstall/podstall/scenarios"
	"github.com/podstall/podstall/scenarios/manifests"
)

// LoadImages puts the scenario's image archives on every node.
func LoadImages(ctx context.Context, c cluster.Cluster, s *scenarios.Scenario) error {
	for _, archive := range s.Images {
		loader, ok := c.(cluster.ImageLoader)
		if !ok {
			const unable = "this provider cannot load %s; push the image to a registry and remove it from images"
			return cluster.Refuse(unable, archive)
		}
		if err := loader.LoadImage(ctx, archive); err != nil {
			return fmt.Errorf("loading image %s: %w", archive, err)
		}
	}
	return nil
}

// Prepare returns once all that the scenario's pods refer to exists, and their
// claims are bound.
func Prepare(ctx context.Context, client kubernetes.Interface, access cluster.Access, s *scenarios.Scenario,
) (*Workload, error) {
	if access.Shared && len(s.Manifests) > 0 {
		return nil, cluster.Refuse("manifests could change things outside the trial's namespaces; " +
			"use --provider local or kind, or remove manifests")
	}
	files, err := readManifests(s.Manifests)
	if err != nil {
		return nil, cluster.Refusal{Err: err}
	}
	w := &Workload{
		Outages: new(observe.Outages), scenario: s, access: access, client: client, files: files,
		launched: map[string][]manifests.Unit{},
	}
	for _, step := range []func(context.Context) error{
		w.createNamespaces,
		w.describeBatches,
		func(ctx context.Context) error { return InParallel(ctx, w.builder.Accounts(), w.ensureAccount) },
		// The controllers bind volumes and claims while the secrets are made.
		w.createClaims,
		func(ctx context.Context) error { return createAll(ctx, w, w.builder.Secrets()) },
		func(ctx context.Context) error { return createAll(ctx, w, w.builder.ConfigMaps()) },
		w.awaitClaims,
		w.awaitTokens,
	} {
		if err := step(ctx); err != nil {
			return nil, err
		}
	}
	return w, nil
}

// createNamespaces uses new names on a cluster that has run other trials. A kubelet caches
// objects by namespace and name, so new names keep its caches cold.
func (w *Workload) createNamespaces(ctx context.Context) error {
	site := siteOf(w.access)
	if !w.access.Shared {
		w.builder = manifests.New(w.scenario, site)
		if err := createAll(ctx, w, w.builder.Namespaces()); !apierrors.IsAlreadyExists(err) {
			return err
		}
	}
	site.Namespace = "podstall-" + strings.ToLower(rand.Text()[:8])
	w.builder = manifests.New(w.scenario, site)
	return createAll(ctx, w, w.builder.Namespaces())
}

func siteOf(access cluster.Access) manifests.Site {
	site := manifests.Site{
		Image: access.Image, Labels: access.Labels, Nodes: access.NodeNames(), NodeSelector: access.NodeSelector,
		Provisioned: access.Shared, StorageClass: access.StorageClass, VolumeRoot: cluster.VolumeRoot,
		Spread: !access.Shared, Restricted: access.Shared,
	}
	if !access.Shared {
		site.Registry = neighbour.Registry
	}
	return site
}

// ensureAccount creates the account. Without the permission for that, it waits for the controller to create it.
func (w *Workload) ensureAccount(ctx context.Context, account *corev1.ServiceAccount) error {
	_, err := w.create(ctx, account)
	if apierrors.IsAlreadyExists(err) {
		return nil
	} else if !apierrors.IsForbidden(err) {
		return err
	}
	return retry.Do(ctx, func(ctx context.Context) error {
		_, err := w.client.CoreV1().ServiceAccounts(account.Namespace).Get(ctx, account.Name, metav1.GetOptions{})
		if apierrors.IsNotFound(err) {
			return fmt.Errorf("namespace %s has no default service account", account.Namespace)
		} else if apierrors.IsForbidden(err) {
			// Admission waits a little for the account, and then says what is wrong.
			return nil
		}
		return err
	})
}

// awaitTokens waits until each namespace has the objects that a token volume needs, so that
// no pod's time includes the controllers' work on them.
func (w *Workload) awaitTokens(ctx context.Context) error {
	if !slices.ContainsFunc(w.scenario.Batches, func(b scenarios.Batch) bool { return b.ServiceAccountToken }) {
		return nil
	}
	pending := w.Namespaces()
	return awaitNone(ctx, "namespaces cannot issue tokens", func(ctx context.Context) ([]string, error) {
		for len(pending) > 0 {
			if ready, err := w.givesTokens(ctx, pending[0]); !ready {
				return pending, err
			}
			pending = pending[1:]
		}
		return nil, nil
	})
}

// givesTokens looks for the ConfigMap of the cluster's CA or, as releases before
// 1.20 have none, for the account's own secret.
func (w *Workload) givesTokens(ctx context.Context, namespace string) (bool, error) {
	_, err := w.client.CoreV1().ConfigMaps(namespace).Get(ctx, "kube-root-ca.crt", metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		account, err := w.client.CoreV1().ServiceAccounts(namespace).Get(ctx, "default", metav1.GetOptions{})
		return err == nil && len(account.Secrets) > 0, err
	}
	// Without the permission to read the ConfigMap, there is no way to wait for it.
	if apierrors.IsForbidden(err) {
		return true, nil
	}
	return err == nil, err
}
