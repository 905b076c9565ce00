package index

import (
	"testing"

	"github.com/google/go-cmp/cmp"
)

// The values are xxHash64's published ones. Stored indexes break if they change.
func TestShardOfIsStable(t *testing.T) {
	want := []int{0xef46db3751d8e999 % 251, 0xd24ec4f1a98c6e5b % 251}
	if diff := cmp.Diff(want, []int{ShardOf("", 251), ShardOf("a", 251)}); diff != "" {
		t.Error(diff)
	}
}
