package rewrite

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/aymanbagabas/go-udiff"
)

func TestDiffIsThatOfTheWholeFile(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		var lines []string
		for i := range 1 + random.IntN(40) {
			lines = append(lines, fmt.Sprint("line ", i, "."))
		}
		end := []string{"", "\n"}[random.IntN(2)]
		old := strings.Join(lines, "\n") + end
		for n := range 1 + random.IntN(3) {
			at := random.IntN(len(lines) + 1)
			added := []string{fmt.Sprint("line new ", n, "."), fmt.Sprint("@@ -1 +", n)}
			lines = slices.Replace(lines, at, min(at+random.IntN(3), len(lines)), added[:random.IntN(3)]...)
		}
		content := strings.Join(lines, "\n") + end
		if got, want := string(diff("f", []byte(old), []byte(content), true)), udiff.Unified("f", "f", old, content); got != want {
			t.Fatalf("from %q to %q:\n%s\nwant\n%s", old, content, got, want)
		}
	}
}
