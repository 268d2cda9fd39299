package briefing

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// sources writes files, whose paths begin with user/ or project/. The working
// folder is project/sub, and paths with "hidden" in them are out of scope.
func sources(t *testing.T, files map[string]string) Sources {
	t.Helper()
	dir := t.TempDir()
	for name, content := range files {
		path := filepath.Join(dir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(content), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	return Sources{
		ConfigDir: filepath.Join(dir, "user"), Root: filepath.Join(dir, "project"), WorkDir: filepath.Join(dir, "project", "sub"),
		InScope: func(path string) (string, error) {
			if strings.Contains(path, "hidden") {
				return "", errors.New("out of scope")
			}
			return path, nil
		},
	}
}

func load(s Sources) (prompt, notices string) {
	prompt, list := Load(s, time.Date(2027, 3, 4, 0, 0, 0, 0, time.UTC))
	return prompt, strings.Join(list, "\n")
}

func wantInOrder(t *testing.T, text string, parts ...string) {
	t.Helper()
	rest := text
	for _, part := range parts {
		var ok bool
		if _, rest, ok = strings.Cut(rest, part); !ok {
			t.Fatalf("%q is missing or out of order in:\n%.4000s", part, text)
		}
	}
	if strings.Contains(text, "UNSEEN") {
		t.Errorf("too much is in:\n%.4000s", text)
	}
}

func TestInstructionsGoFromGeneralToNear(t *testing.T) {
	s := sources(t, map[string]string{
		"user/AGENTS.md":          "\xff\xfeM\x00i\x00n\x00e\x00.\x00",
		"AGENTS.md":               "UNSEEN",
		"project/AGENTS.md":       "\uFEFFRoot,\r\ntwo lines.\r\n",
		"project/CLAUDE.md":       "UNSEEN",
		"project/sub/CLAUDE.md":   "Near.",
		"project/other/AGENTS.md": "UNSEEN",
	})
	prompt, notices := load(s)
	wantInOrder(t, prompt, "Working folder: "+s.WorkDir, "Date: 2027-03-04", "Mine.", ">\nRoot,\ntwo lines.\n<", "Near.")
	if notices != "" {
		t.Error(notices)
	}

	s.Root = ""
	if prompt, _ := load(s); !strings.Contains(prompt, "Mine.") || strings.Contains(prompt, "Near.") {
		t.Errorf("without a project:\n%s", prompt)
	}
}

func TestUnusableInstructionsAreReported(t *testing.T) {
	prompt, notices := load(sources(t, map[string]string{
		"project/AGENTS.md":          strings.Repeat("é", maxInstructions) + "UNSEEN",
		"project/sub/AGENTS.md/file": "UNSEEN",
	}))
	wantInOrder(t, prompt, "éé", "The rest was left out")
	wantInOrder(t, notices, "only its first 64 KB", "not a regular file")
}

func TestSkills(t *testing.T) {
	s := sources(t, map[string]string{
		"project/.agents/skills/a/SKILL.md":      "\uFEFF---\r\n# A comment.\r\nname: release\r\ndescription: >\r\n  Cut a\r\n  release.\r\nlicense: MIT\r\n---\r\nUNSEEN",
		"project/.agents/skills/bare/SKILL.md":   "UNSEEN",
		"project/.agents/skills/colon/SKILL.md":  "---\ndescription: Use when: UNSEEN\n---\n",
		"project/.agents/skills/empty/SKILL.md":  "---\nname: UNSEEN\n---\n",
		"project/.agents/skills/hidden/SKILL.md": "---\ndescription: UNSEEN\n---\n",
		"project/.agents/skills/README.md":       "UNSEEN",
		"user/skills/Release/SKILL.md":           "---\ndescription: UNSEEN\n---\n",
		"user/skills/review/SKILL.md":            "---\nargument-hint: [a] [b]\ndescription: Review a diff.\n---\n",
	})
	prompt, notices := load(s)
	wantInOrder(t, prompt,
		"- release ("+filepath.Join(s.Root, ".agents", "skills", "a", "SKILL.md")+"): Cut a release.\n",
		"- review (", "): Review a diff.\n")
	wantInOrder(t, notices, "bare", "must begin with", "colon", "line 2", "empty", `no "description"`, "hidden", "out of scope")
}

func TestTooManySkills(t *testing.T) {
	files := map[string]string{}
	for i := range 50 {
		files[fmt.Sprintf("user/skills/s%d/SKILL.md", i)] = "---\ndescription: " + strings.Repeat("x", 5000) + "\n---\n"
	}
	prompt, notices := load(sources(t, files))
	if len(prompt) > maxSkillList+4<<10 || !strings.Contains(notices, "skills were left out") {
		t.Errorf("%d bytes, with the notices %q", len(prompt), notices)
	}
}

func FuzzParseSkill(f *testing.F) {
	f.Add("---\nname: a\ndescription: |\n  b\n  c\n---\nbody")
	f.Add("---\ndescription: [&a x, *a]\n---")
	f.Fuzz(func(t *testing.T, text string) {
		if s, err := parseSkill(text); err == nil && (s.Description == "" || strings.Contains(s.Name+s.Description, "\n")) {
			t.Errorf("accepted %+v", s)
		}
	})
}
