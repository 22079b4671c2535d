// The probe prints what a container sees: its environment, and the files below
// /podstall. It first writes a file to each claim.
package main

import (
	"encoding/json"
	"io/fs"
	"log"
	"os"
	"path/filepath"
	"strings"
	"time"
)

func main() {
	claims, err := filepath.Glob("/podstall/claim-*")
	check(err)
	for _, claim := range claims {
		check(os.WriteFile(filepath.Join(claim, "written-by-"+os.Getenv("HOSTNAME")), nil, 0o600))
	}
	seen := map[string]string{}
	for _, variable := range os.Environ() {
		name, value, _ := strings.Cut(variable, "=")
		seen["$"+name] = value
	}
	check(filepath.WalkDir("/podstall", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || strings.Contains(path, "/..") {
			return err
		}
		data, err := os.ReadFile(path)
		seen[path] = string(data)
		return err
	}))
	check(json.NewEncoder(os.Stdout).Encode(seen))
	time.Sleep(time.Hour)
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
