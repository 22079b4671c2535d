//go:build cluster

package existing_test

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	authenticationv1 "k8s.io/api/authentication/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"sigs.k8s.io/yaml"

	"github.com/podstall/podstall/harness"
	"github.com/podstall/podstall/harness/internal/cluster"
	"github.com/podstall/podstall/harness/internal/cluster/existing"
	"github.com/podstall/podstall/harness/internal/clustertest"
	"github.com/podstall/podstall/harness/results"
	"github.com/podstall/podstall/scenarios"
)

func TestMain(m *testing.M) { clustertest.Main(m) }

var create = metav1.CreateOptions{}

// A fixture is a cluster as its administrator sees it.
type fixture struct {
	cluster.Access
	admin kubernetes.Interface
}

func must[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func eventually(t *testing.T, condition wait.ConditionWithContextFunc) {
	t.Helper()
	check(t, wait.PollUntilContextTimeout(t.Context(), 100*time.Millisecond, 3*time.Minute, true, condition))
}

// user returns the kubeconfig of a new account that has the documented role,
// less the rules that mention one of the given resources.
func (f fixture) user(t *testing.T, name string, without ...string) string {
	t.Helper()
	ctx := t.Context()
	var role rbacv1.ClusterRole
	check(t, yaml.UnmarshalStrict(must(os.ReadFile("../../../../docs/examples/cluster-role.yaml"))(t), &role))
	role.Name = name
	role.Rules = slices.DeleteFunc(role.Rules, func(rule rbacv1.PolicyRule) bool {
		return slices.ContainsFunc(slices.Concat(rule.Resources, rule.NonResourceURLs), func(r string) bool { return slices.Contains(without, r) })
	})
	accounts := f.admin.CoreV1().ServiceAccounts(metav1.NamespaceDefault)
	must(accounts.Create(ctx, &corev1.ServiceAccount{ObjectMeta: role.ObjectMeta}, create))(t)
	must(f.admin.RbacV1().ClusterRoles().Create(ctx, &role, create))(t)
	must(f.admin.RbacV1().ClusterRoleBindings().Create(ctx, &rbacv1.ClusterRoleBinding{
		ObjectMeta: role.ObjectMeta,
		RoleRef:    rbacv1.RoleRef{Kind: "ClusterRole", Name: name},
		Subjects:   []rbacv1.Subject{{Kind: "ServiceAccount", Namespace: metav1.NamespaceDefault, Name: name}},
	}, create))(t)
	eventually(t, func(ctx context.Context) (bool, error) {
		review, err := f.admin.AuthorizationV1().SubjectAccessReviews().Create(ctx, &authorizationv1.SubjectAccessReview{
			Spec: authorizationv1.SubjectAccessReviewSpec{
				User:               "system:serviceaccount:default:" + name,
				ResourceAttributes: &authorizationv1.ResourceAttributes{Verb: "list", Resource: "nodes"},
			},
		}, create)
		return err == nil && review.Status.Allowed, err
	})

	token := must(accounts.CreateToken(ctx, name, &authenticationv1.TokenRequest{}, create))(t).Status.Token
	config := must(clientcmd.LoadFromFile(f.Kubeconfig))(t)
	config.AuthInfos = map[string]*clientcmdapi.AuthInfo{config.Contexts[config.CurrentContext].AuthInfo: {Token: token}}
	path := filepath.Join(t.TempDir(), "kubeconfig")
	check(t, clientcmd.WriteToFile(*config, path))
	return path
}

// provider returns an approved provider that takes itself for a process of its
// own machine, so that tests which run side by side leave each other alone.
func (f fixture) provider(t *testing.T, o existing.Options, pid int) *existing.Provider {
	t.Helper()
	o.AnyNode, o.Confirm = true, func(string) bool { return true }
	if o.Image == "" {
		o.Image = f.Image
	}
	p := must(existing.New(o))(t)
	p.Impersonate(strings.ReplaceAll(t.Name(), "/", "."), pid)
	check(t, p.Approve(t.Context(), plan(t, onePod)))
	return p
}

const onePod = "batches: [{name: web}]"

func plan(t *testing.T, text string) *scenarios.Plan {
	t.Helper()
	return must(scenarios.Parse("test.yaml", []byte("apiVersion: podstall/v1\nname: test\ntrials: 1\ntimeout: 3m\n"+text)))(t)
}

// lend starts a trial, and makes its namespace as the trial would.
func (f fixture) startTrial(t *testing.T, p *existing.Provider, namespace string) cluster.Cluster {
	t.Helper()
	blueprint := must(p.Prepare(t.Context(), &plan(t, onePod).Cases[0].Scenario))(t)
	trialCluster := must(blueprint.Start(t.Context(), cluster.Request{}))(t)
	f.addNamespace(t, namespace, trialCluster.Access().Labels)
	return trialCluster
}

func (f fixture) addNamespace(t *testing.T, name string, set labels.Set) {
	t.Helper()
	core := f.admin.CoreV1()
	must(core.Namespaces().Create(t.Context(), &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: set}}, create))(t)
	eventually(t, func(ctx context.Context) (bool, error) {
		_, err := core.ServiceAccounts(name).Get(ctx, "default", metav1.GetOptions{})
		return err == nil, nil
	})
}

// present returns those of the namespaces that exist, marking any that is being deleted.
func (f fixture) present(t *testing.T, names ...string) (found []string) {
	t.Helper()
	for _, ns := range must(f.admin.CoreV1().Namespaces().List(t.Context(), metav1.ListOptions{}))(t).Items {
		if slices.Contains(names, ns.Name) && ns.DeletionTimestamp != nil {
			found = append(found, ns.Name+" (terminating)")
		} else if slices.Contains(names, ns.Name) {
			found = append(found, ns.Name)
		}
	}
	return found
}

var oneGiB = corev1.ResourceList{corev1.ResourceStorage: resource.MustParse("1Gi")}

func volume(name, class string) *corev1.PersistentVolume {
	return &corev1.PersistentVolume{
		ObjectMeta: metav1.ObjectMeta{Name: name},
		Spec: corev1.PersistentVolumeSpec{
			StorageClassName: class, Capacity: oneGiB, AccessModes: []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce},
			PersistentVolumeSource: corev1.PersistentVolumeSource{HostPath: &corev1.HostPathVolumeSource{
				Path: cluster.VolumeRoot + "/" + name, Type: new(corev1.HostPathDirectoryOrCreate),
			}},
		},
	}
}

// notes is a harness.Observer that keeps what it is told.
type notes struct {
	mu   sync.Mutex
	text string
}

func (n *notes) Note(text string) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.text += text + "\n"
}

func (*notes) Progress(harness.Progress) {}

func (*notes) Finished(*results.Trial) {}

func wantText(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is missing from:\n%s", part, text)
		}
	}
}
