package http

import (
	"encoding/json"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/host/host/cmd/plugins/internal/remote"
)

var seventh = &remote.Message{Method: "tools/call", ID: gjson.Parse("7")}

func TestAnswerTo(t *testing.T) {
	const same = "the same"
	for data, want := range map[string]string{
		`{"jsonrpc":"2.0","id":7,"result":{}}`:                                 same,
		`{"jsonrpc":"2.0","id":7,"error":{"code":1,"message":"no"}}`:           same,
		`[{"jsonrpc":"2.0","method":"n"},{"jsonrpc":"2.0","id":7,"result":1}]`: same,
		`{"jsonrpc":"2.0","id":null,"error":{"code":1,"data":2}}`:              `{"jsonrpc":"2.0","id":7,"error":{"code":1,"data":2}}`,
		`{"jsonrpc":"2.0","id":7,"method":"elicitation/create"}`:               "",
		`{"jsonrpc":"2.0","id":"7","result":{}}`:                               same,
		`{"jsonrpc":"2.0","id":8,"error":{"code":1}}`:                          "",
		`{"jsonrpc":"2.0","id":7,"result":{"cut":`:                             "",
		`{"error":{"code":404,"message":"from a gateway"}}`:                    "",
		`<html>`: "",
		``:       "",
	} {
		if want == same {
			want = data
		}
		if got := answerTo(seventh, []byte(data)); string(got.json) != want {
			t.Errorf("answerTo(%s) = %s", data, got.json)
		}
	}
}

func FuzzAnswerTo(f *testing.F) {
	f.Add([]byte(`[{"jsonrpc":"2.0","id":7,"error":{"code":1,"message":"m"}}]`))
	f.Add([]byte(`{"jsonrpc":"2.0","error":{"code":1}}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		if a := answerTo(seventh, data); a.json != nil && !json.Valid(a.withMessage("\"\n")) {
			t.Errorf("%q became %q", data, a.withMessage("\"\n"))
		}
	})
}
