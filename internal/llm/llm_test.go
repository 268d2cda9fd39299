package llm

import "testing"

func TestParseEffort(t *testing.T) {
	for text, want := range map[string]Effort{"": "", "low": "low", "XHigh": "xhigh"} {
		if got, err := ParseEffort(text); got != want || err != nil {
			t.Errorf("%q: got %q, %v", text, got, err)
		}
	}
	if got, err := ParseEffort("huge"); err == nil {
		t.Errorf("got %q", got)
	}
}
