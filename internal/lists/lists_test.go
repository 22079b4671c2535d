package lists

import (
	"slices"
	"strconv"
	"testing"
)

func TestListsKeepTheOrderAndLeaveTheInput(t *testing.T) {
	in := []int{3, 2, 3, 1}
	odd := func(n int) bool { return n%2 == 1 }
	for name, ok := range map[string]bool{
		"Map":           slices.Equal(Map(in, strconv.Itoa), []string{"3", "2", "3", "1"}) && Map(nil, odd) != nil,
		"MapInParallel": slices.Equal(MapInParallel(in, strconv.Itoa), Map(in, strconv.Itoa)),
		"FlatMap":       slices.Equal(FlatMap(in[:2], func(n int) []int { return in[n:] }), []int{1, 3, 1}),
		"Filter":        slices.Equal(Filter(in, odd), []int{3, 3, 1}),
		"Count":         Count(in, odd) == 3,
		"Unique":        slices.Equal(Unique(in), []int{3, 2, 1}),
	} {
		if !ok {
			t.Errorf("%s is wrong", name)
		}
	}
	if !slices.Equal(in, []int{3, 2, 3, 1}) {
		t.Errorf("the input became %v", in)
	}
}
