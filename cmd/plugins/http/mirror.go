package http

import (
	"encoding/base64"
	"math"
	"net/http"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
	"golang.org/x/net/http/httpguts"

	"github.com/host/host/cmd/plugins/internal/remote"
)

// statedVersion returns the revision that a modern message names, or "".
func statedVersion(m *remote.Message) string {
	return gjson.GetBytes(m.JSON, `params._meta.io\.modelcontextprotocol/protocolVersion`).Str
}

// mirror copies into headers the parts of a message that gateways route by.
func mirror(header http.Header, m *remote.Message) {
	if m.Method == "" {
		return
	}
	header.Set("Mcp-Method", m.Method)
	switch m.Method {
	case "tools/call", "prompts/get":
		header.Set("Mcp-Name", headerValue(gjson.GetBytes(m.JSON, "params.name").Str))
	case "resources/read":
		header.Set("Mcp-Name", headerValue(gjson.GetBytes(m.JSON, "params.uri").Str))
	}
	if m.InputSchema != nil {
		mirrorArguments(header, gjson.ParseBytes(m.InputSchema), gjson.GetBytes(m.JSON, "params.arguments"))
	}
}

// mirrorArguments sets a header for each argument whose schema has "x-mcp-header".
// It goes by the argument's own type, so a nullable property needs no special care.
func mirrorArguments(header http.Header, schema, object gjson.Result) {
	arguments := object.Map()
	for name, property := range schema.Get("properties").ForEach {
		argument := arguments[name.Str]
		if argument.IsObject() {
			mirrorArguments(header, property, argument)
		}
		suffix := property.Get("x-mcp-header").Str
		if text, ok := primitive(argument); ok && httpguts.ValidHeaderFieldName(suffix) {
			header.Set("Mcp-Param-"+suffix, headerValue(text))
		}
	}
}

func primitive(value gjson.Result) (text string, ok bool) {
	switch value.Type {
	case gjson.String, gjson.True, gjson.False:
		return value.String(), true
	case gjson.Number:
		if math.Abs(value.Num) < 1<<53 {
			return strconv.FormatFloat(value.Num, 'f', -1, 64), true // 1e3 and 1000.0 are 1000.
		}
		return value.Raw, true
	default:
		return "", false
	}
}

// headerValue wraps in base64 whatever a header would not carry unchanged.
func headerValue(text string) string {
	const prefix, suffix = "=?base64?", "?="
	plain := text != "" && text == strings.TrimSpace(text) &&
		!strings.ContainsFunc(text, func(r rune) bool { return r < ' ' || r > '~' }) &&
		(!strings.HasPrefix(text, prefix) || !strings.HasSuffix(text, suffix))
	if plain {
		return text
	}
	return prefix + base64.StdEncoding.EncodeToString([]byte(text)) + suffix
}
