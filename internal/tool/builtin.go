package tool

import "encoding/json"

// The names of the built-in tools.
const (
	Read  = "read"
	Write = "write"
	Edit  = "edit"
	Bash  = "bash"
	Grep  = "grep"
	Glob  = "glob"
)

// Builtins describes the host's own tools. Every request to a model carries
// this text, so it is terse.
func Builtins() []Spec {
	const (
		reads  = `{"readOnlyHint":true,"openWorldHint":false}`
		writes = `{"readOnlyHint":false,"destructiveHint":true,"idempotentHint":true,"openWorldHint":false}`
		edits  = `{"readOnlyHint":false,"destructiveHint":true,"idempotentHint":false,"openWorldHint":false}`
		runs   = `{"readOnlyHint":false,"destructiveHint":true,"idempotentHint":false,"openWorldHint":true}`
	)
	spec := func(name, annotations, description, properties, required string) Spec {
		schema := `{"type":"object","properties":{` + properties + `},"required":[` + required + `]}`
		return Spec{
			ID:          ID{Name: name},
			Name:        name,
			Description: description,
			Schema:      json.RawMessage(schema),
			ReadOnly:    annotations == reads,
			Definition: json.RawMessage(`{"name":"` + name + `","description":"` + description +
				`","inputSchema":` + schema + `,"annotations":` + annotations + `}`),
		}
	}
	return []Spec{
		spec(Read, reads, "Read a text file as numbered lines, or view an image.",
			`"path":{"type":"string"},"offset":{"type":"integer","description":"First line, from 1; -N starts at byte N"},`+
				`"limit":{"type":"integer","description":"Most lines"}`,
			`"path"`),
		spec(Write, writes, "Create a file and its folders, or replace its whole content.",
			`"path":{"type":"string"},"content":{"type":"string"}`,
			`"path","content"`),
		spec(Edit, edits, "Replace exact text in a file. old_string must match once, unless replace_all is set. Leave out line numbers.",
			`"path":{"type":"string"},"old_string":{"type":"string"},"new_string":{"type":"string"},"replace_all":{"type":"boolean"}`,
			`"path","old_string","new_string"`),
		spec(Bash, runs, "Run a command in a new shell in the working folder, with no terminal or input. Jobs started with & keep running; redirect their output to see it later.",
			`"command":{"type":"string"},"timeout_ms":{"type":"integer","description":"Default 120000"}`,
			`"command"`),
		spec(Grep, reads, "Find lines that match an RE2 pattern; (?i) ignores case. Honours .gitignore.",
			`"pattern":{"type":"string"},"path":{"type":"string","description":"File or folder"},`+
				`"glob":{"type":"string","description":"Only these files, as *.go"}`,
			`"pattern"`),
		spec(Glob, reads, "List files that match a pattern such as src/**/*.{ts,tsx}. Honours .gitignore.",
			`"pattern":{"type":"string"},"path":{"type":"string","description":"Folder"}`,
			`"pattern"`),
	}
}
