package neighbour

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"log"
	"net/http"
	"strings"

	admissionv1 "k8s.io/api/admission/v1"
	registrationv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"

	"github.com/podstall/podstall/harness/internal/cluster"
	"github.com/podstall/podstall/harness/internal/cluster/addon"
	"github.com/podstall/podstall/harness/internal/retry"
	"github.com/podstall/podstall/scenarios"
)

const (
	webhookName    = "pods.podstall.invalid"
	webhookAddress = "127.0.0.1:8443"
	// webhookTimeout is the longest that Kubernetes allows, in seconds.
	webhookTimeout = 30
	// probePod is the only pod that the webhook denies. Its denial shows that the webhook is active.
	probePod = "podstall-webhook-probe"
)

func serveWebhook(_ context.Context, env *addon.Env) error {
	faults := faultsOf(env, scenarios.TargetWebhook)
	return serveTLS(env, webhookAddress, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var review admissionv1.AdmissionReview
		var pod metav1.PartialObjectMetadata
		if json.NewDecoder(r.Body).Decode(&review) != nil || review.Request == nil ||
			json.Unmarshal(review.Request.Object.Raw, &pod) != nil {
			http.Error(w, "the request is not an AdmissionReview", http.StatusBadRequest)
			return
		}
		// A generated name is random, and would not repeat with the seed.
		subject := review.Request.Namespace + "/" + cmp.Or(pod.GenerateName, pod.Name)
		if !injectHTTP(w, r, faults.effect("", subject, pod.Name)) {
			return
		}
		review.Response = &admissionv1.AdmissionResponse{UID: review.Request.UID, Allowed: pod.Name != probePod}
		review.Request = nil
		w.Header().Set("Content-Type", "application/json")
		if err := json.NewEncoder(w).Encode(review); err != nil {
			log.Print(err)
		}
	}))
}

func installWebhook(ctx context.Context, _ *scenarios.Scenario, client kubernetes.Interface, ca []byte) error {
	webhooks := client.AdmissionregistrationV1().ValidatingWebhookConfigurations()
	_, err := webhooks.Create(ctx, &registrationv1.ValidatingWebhookConfiguration{
		ObjectMeta: metav1.ObjectMeta{Name: webhookName},
		Webhooks: []registrationv1.ValidatingWebhook{{
			Name:         webhookName,
			ClientConfig: registrationv1.WebhookClientConfig{URL: new("https://" + webhookAddress), CABundle: ca},
			Rules: []registrationv1.RuleWithOperations{{
				Operations: []registrationv1.OperationType{registrationv1.Create},
				Rule: registrationv1.Rule{
					APIGroups: []string{""}, APIVersions: []string{"v1"}, Resources: []string{"pods"},
				},
			}},
			FailurePolicy:           new(registrationv1.Fail),
			SideEffects:             new(registrationv1.SideEffectClassNone),
			TimeoutSeconds:          new(int32(webhookTimeout)),
			AdmissionReviewVersions: []string{"v1"},
		}},
	}, metav1.CreateOptions{})
	if err != nil {
		return fmt.Errorf("registering the webhook: %w", err)
	}
	probe := &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Name: probePod},
		Spec: corev1.PodSpec{
			Containers:                   []corev1.Container{{Name: scenarios.MainContainer, Image: cluster.Image}},
			AutomountServiceAccountToken: new(false),
		},
	}
	return retry.Until(ctx, "the API server to call the webhook", func(ctx context.Context) error {
		dryRun := metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}}
		_, err := client.CoreV1().Pods(metav1.NamespaceDefault).Create(ctx, probe, dryRun)
		if err != nil && strings.Contains(err.Error(), fmt.Sprintf("%q denied the request", webhookName)) {
			return nil
		}
		return cmp.Or(err, fmt.Errorf("pod %s was admitted", probePod))
	})
}
