package api

import (
	"embed"
	"io"
	"net/http"
)

//go:embed static
var staticFiles embed.FS

// contentPolicy lets the playground load only its own files, call only its own server, and never turn a string into markup.
const contentPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"

// staticRoutes are the playground and the API's description. They hold nothing of the user's, so they need no token.
var staticRoutes = []struct{ path, file, contentType string }{
	{"/{$}", "index.html", "text/html"},
	{"/playground.css", "playground.css", "text/css"},
	{"/playground.js", "playground.js", "text/javascript"},
	{"/icon.svg", "icon.svg", "image/svg+xml"},
	{"/openapi.yaml", "openapi.yaml", "application/yaml"},
}

func serveFile(name, contentType string) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		content, err := staticFiles.ReadFile("static/" + name)
		if err != nil {
			writeProblem(w, err)
			return
		}
		w.Header().Set("Content-Security-Policy", contentPolicy)
		w.Header().Set("Referrer-Policy", "same-origin")
		reply{contentType + "; charset=utf-8", func(w io.Writer) error {
			_, err := w.Write(content)
			return err
		}}.send(w, http.StatusOK)
	})
}
