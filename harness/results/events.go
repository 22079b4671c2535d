package results

import (
	"encoding/json"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const eventsName = "events.json"

// SetEvents stores the trial's events, in the form that kubectl prints.
func (d *Draft) SetEvents(events []corev1.Event) error {
	w, err := d.Create(eventsName)
	if err != nil {
		return err
	}
	list := corev1.EventList{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "EventList"}, Items: events}
	return errors.Join(json.NewEncoder(w).Encode(list), w.Close())
}

// Events reads the trial's events, oldest first. If none could be collected,
// the error is fs.ErrNotExist. Kubernetes drops events by design, so they are
// no basis for a count or a time.
func (t *Trial) Events() ([]corev1.Event, error) {
	r, err := t.Open(eventsName)
	if err != nil {
		return nil, err
	}
	defer r.Close()
	var list corev1.EventList
	if err := json.NewDecoder(r).Decode(&list); err != nil {
		return nil, fmt.Errorf("%s in %s is damaged; restore it from the original run: %w", eventsName, t.dir, err)
	}
	return list.Items, nil
}
