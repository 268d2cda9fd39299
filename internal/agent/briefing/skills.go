package briefing

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"go.yaml.in/yaml/v3"
)

const (
	skillFile = "SKILL.md"

	maxFrontMatter = 16 << 10
	maxSkillList   = 32 << 10
)

// skill is a set of instructions that the model reads when it has a use for it.
type skill struct {
	Name        string `yaml:"name"`
	Description string `yaml:"description"`
	path        string
}

func (r reader) skills(dir string) []skill {
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return nil
	}
	folders, err := os.ReadDir(dir)
	if err != nil {
		r.note(dir, err)
	}
	var skills []skill
	for _, folder := range folders {
		path := filepath.Join(dir, folder.Name(), skillFile)
		text, ok := r.read(path, maxFrontMatter)
		if !ok {
			continue
		}
		s, err := parseSkill(text)
		if err != nil {
			r.note(path, fmt.Errorf("left out: %w", err))
			continue
		}
		s.Name, s.path = cmp.Or(s.Name, folder.Name()), path
		skills = append(skills, s)
	}
	return skills
}

func parseSkill(text string) (skill, error) {
	var s skill
	front, _, closed := strings.Cut(clean(text), "\n---")
	if !closed || !strings.HasPrefix(front, "---") {
		return s, errors.New(`it must begin with a name and a description between two "---" lines`)
	}
	if err := yaml.Unmarshal(ownKeys(front), &s); err != nil {
		return s, fmt.Errorf("%s; a value with a colon needs quotes", oneLine(err.Error()))
	}
	if s.Name, s.Description = oneLine(s.Name), oneLine(s.Description); s.Description == "" {
		return s, errors.New(`it has no "description"`)
	}
	return s, nil
}

// ownKeys blanks the keys of other programs, whose values often are not YAML.
func ownKeys(front string) (kept []byte) {
	own := false
	for line := range strings.Lines(front) {
		if key, _, isKey := strings.Cut(line, ":"); isKey && strings.IndexAny(key, " \t#") != 0 {
			key = strings.Trim(key, `"' `)
			own = key == "name" || key == "description"
		}
		if !own {
			line = "\n"
		}
		kept = append(kept, line...)
	}
	return kept
}

func oneLine(s string) string { return strings.Join(strings.Fields(s), " ") }

// listSkills keeps the first skill of each name.
func listSkills(skills []skill) (list string, leftOut int) {
	if len(skills) == 0 {
		return "", 0
	}
	var text strings.Builder
	text.WriteString("\nSkills. When a task matches one, read its file first and follow it:\n")
	listed := map[string]bool{}
	for _, s := range skills {
		switch name := strings.ToLower(s.Name); {
		case listed[name]:
		case text.Len() > maxSkillList:
			leftOut++
		default:
			listed[name] = true
			fmt.Fprintf(&text, "- %.64s (%s): %.1024s\n", s.Name, s.path, s.Description)
		}
	}
	return text.String(), leftOut
}
