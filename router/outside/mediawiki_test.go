package outside

import (
	"bufio"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/linkfleet/linkfleet/internal/wikipedia"
)

const debianMediaWiki = "/usr/share/mediawiki"

// startMediaWiki installs a Swahili wiki with some pages, and returns its API's address.
func startMediaWiki(t *testing.T, pages map[string]string) string {
	t.Helper()
	if _, err := os.Stat(debianMediaWiki); err != nil {
		t.Skip("this needs Debian's packages mediawiki, php-cli and php-sqlite3")
	}
	dir := t.TempDir()
	settings := filepath.Join(dir, "LocalSettings.php")
	php := func(args ...string) *exec.Cmd {
		command := exec.CommandContext(t.Context(), "php", args...)
		command.Dir, command.Env = debianMediaWiki, append(os.Environ(), "MW_CONFIG_FILE="+settings)
		return command
	}
	maintain := func(input, script string, args ...string) {
		command := php(append([]string{"maintenance/" + script}, args...)...)
		command.Stdin = strings.NewReader(input)
		if output, err := command.CombinedOutput(); err != nil {
			t.Fatalf("%s: %v\n%s", script, err, output)
		}
	}
	maintain("", "install.php", "--dbtype=sqlite", "--dbpath="+dir, "--confpath="+dir, "--lang=sw", "--server=http://127.0.0.1", "--pass=only-for-this-test", "Wiki", "admin")
	maintain("", "sql.php", "--query=INSERT INTO interwiki VALUES ('en', 'http://127.0.0.1/en/$1', '', '', 1, 0)")
	for title, text := range pages {
		maintain(text, "edit.php", title)
	}

	server := php("-S", "127.0.0.1:0")
	log, err := server.StderrPipe()
	if err == nil {
		err = server.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = server.Wait() })
	started, _ := bufio.NewReader(log).ReadString('\n')
	go func() { _, _ = io.Copy(io.Discard, log) }()
	return regexp.MustCompile(`http://[0-9.:]+`).FindString(started) + "/api.php"
}

func TestRealMediaWiki(t *testing.T) {
	url := startMediaWiki(t, map[string]string{
		"Uingereza": "Nchi ya Ulaya. [[en:United Kingdom]]",
		"Britania":  "#REDIRECT [[Uingereza]]",
		"Mto Nile":  "Mto mrefu wa Afrika.",
	})
	s := open(t, "kind=mediawiki,edition=sw,url="+url)
	kingdom := Hit{Pages: []wikipedia.Page{page("sw", "Uingereza"), page("en", "United Kingdom")}, Name: "United Kingdom"}
	wantHits(t, s, Query{Lang: "sw", Text: "Uingereza"}, kingdom)
	wantHits(t, s, Query{Lang: "sw", Text: "Britania"}, kingdom)
	wantHits(t, s, Query{Text: `-"Nile*`}, hitAt(page("sw", "Mto Nile")))
	wantHits(t, s, Query{Text: "Zorvath"})
	wantFailure(t, open(t, "kind=wikidata,url="+url), "uingereza", "badvalue")
}
