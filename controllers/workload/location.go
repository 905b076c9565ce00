package workload

import (
	"path"
	"strings"
)

const mountRoot = "/mnt"

// Subfolder returns the location of a folder inside another, with the same
// query options.
func Subfolder(location, name string) string {
	folder, query, hasQuery := strings.Cut(location, "?")
	folder = strings.TrimRight(folder, "/") + "/" + name + "/"
	if hasQuery {
		return folder + "?" + query
	}
	return folder
}

// resolve returns a location as a process in a pod names it, and the claim
// that the pod must mount for that, if any.
func resolve(location string) (inPod, claim string) {
	rest, onClaim := strings.CutPrefix(location, "pvc://")
	if !onClaim {
		return location, ""
	}
	claim, file, _ := strings.Cut(rest, "/")
	return path.Join(mountRoot, claim, path.Clean("/"+file)), claim
}
