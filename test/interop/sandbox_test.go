//go:build interop

package interop_test

import (
	"testing"

	"github.com/host/host/internal/hosttest"
	"github.com/host/host/internal/llm/llmtest"
)

func TestToolchainsWorkInTheSandbox(t *testing.T) {
	for program, files := range map[string]map[string]string{
		"go": {
			"go.mod":    "module example.com/a\n",
			"a_test.go": "package a\n\nimport \"testing\"\n\nfunc TestA(t *testing.T) { println(\"tests ran in\", t.TempDir()) }\n",
		},
		"npm": {
			"package.json": `{"scripts": {"test": "node test.js"}}`,
			"test.js":      `console.log("tests ran in", require("fs").mkdtempSync(require("os").tmpdir() + "/"))`,
		},
	} {
		t.Run(program, func(t *testing.T) {
			t.Parallel()
			hosttest.Need(t, "bwrap")
			hosttest.Need(t, program)
			u := hosttest.NewUser(t)
			u.Write("~/.npmrc", "# hidden\n")
			for name, content := range files {
				u.Write(name, content)
			}
			model := llmtest.New(t, llmtest.Use("bash", `{"command":"`+program+` test"}`), llmtest.Say("done"))
			u.Env = append(u.Env, model.Env()...)
			u.Must("-p", "test it", "--model", llmtest.Anthropic.Model(), "--permission-mode", "auto")
			result := model.Requests()[1].Results()[0]
			if hosttest.Contains(t, result.Text, "tests ran in /tmp/"); result.IsError {
				t.Error(result.Text)
			}
		})
	}
}
