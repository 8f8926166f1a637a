package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
	"sync/atomic"

	"sidecar/chain/event"
	"sidecar/chain/history"
	"sidecar/cmd/internal/client"
	"sidecar/cmd/internal/config"
	"sidecar/cmd/internal/engine"
	"sidecar/cmd/internal/query"
	"sidecar/cmd/internal/report"
	"sidecar/cmd/internal/ui"
	"sidecar/watch/restore"
)

// restoreTo writes recorded files into a folder, each under its whole name. It replaces nothing, so it does not ask.
func restoreTo(ctx context.Context, a *app, request query.RestoreRequest, dir string, dryRun bool) error {
	dir, err := config.Absolute(dir)
	if err != nil {
		return err
	}
	files, err := client.Ask(ctx, &a.session, engine.PlanExport, request)
	if err != nil {
		return err
	}
	if len(files) == 0 {
		return errors.New("nothing is recorded of that, so there is nothing to write")
	}
	if !dryRun {
		err = writeAll(ctx, a, dir, files)
	}
	if err != nil {
		return err
	}
	result := struct {
		To    event.Text                     `json:"to"`
		Files query.List[report.RestoreStep] `json:"files"`
	}{To: event.Text(dir)}
	var refused []restore.Step
	for _, file := range files {
		step := restore.Step{Name: file.Name(), To: file.File, Merged: file.Merged, Refusal: file.Refusal}
		result.Files = append(result.Files, report.NewRestoreStep(step))
		if step.Refusal != "" {
			refused = append(refused, step)
		}
	}
	err = printResult(a, result, func() string {
		verb := "has"
		if dryRun {
			verb = "would have"
		}
		return a.style().RestoreSteps(refused) + fmt.Sprintf("%s %s %s.\n", ui.Escape(dir), verb, ui.Count(len(files)-len(refused), "recorded file"))
	})
	if err == nil && len(refused) > 0 {
		return fmt.Errorf("%s left out; %s: %s", ui.Count(len(refused), "file"), refused[0].Name, refused[0].Refusal)
	}
	return err
}

// writeAll gives each file that it cannot write a refusal.
func writeAll(ctx context.Context, a *app, dir string, files []restore.Exported) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	var total, done atomic.Int64
	total.Store(int64(len(files)))
	defer ui.Counting("Writing", &total, &done)()
	for rest := files; len(rest) > 0; {
		read, err := client.Ask(ctx, &a.session, engine.ReadExported, slices.Clone(rest[:min(len(rest), 1024)]))
		if err != nil {
			return err
		}
		for i, file := range read {
			rest[i].Refusal = file.Refusal
			if file.Refusal != "" {
				continue
			}
			if err := writeNew(root, file); err != nil {
				rest[i].Refusal = history.ReasonOf(err).Error()
			}
		}
		rest = rest[len(read):]
		done.Add(int64(len(read)))
	}
	return nil
}

// writeNew accepts a file that is there already as it should be.
func writeNew(root *os.Root, file restore.Exported) error {
	name := file.Name()
	if err := root.MkdirAll(path.Dir(name), 0o755); err != nil {
		return err
	}
	err := create(root, file)
	if !errors.Is(err, fs.ErrExist) {
		return err
	}
	info, err := root.Lstat(name)
	if err != nil {
		return err
	}
	target, _ := root.Readlink(name)
	if file.IsLink() && target == string(file.Link) {
		return nil
	}
	if !file.IsLink() && info.Mode().IsRegular() && info.Size() == int64(len(file.Content)) {
		if there, _ := root.ReadFile(name); bytes.Equal(there, file.Content) {
			return nil
		}
	}
	return errors.New("something else is there already")
}

func create(root *os.Root, file restore.Exported) error {
	name := file.Name()
	if file.IsLink() {
		return root.Symlink(string(file.Link), name)
	}
	out, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, fs.FileMode(file.Mode).Perm())
	if err != nil {
		return err
	}
	_, err = out.Write(file.Content)
	err = errors.Join(err, out.Close())
	if err != nil {
		return errors.Join(err, root.Remove(name))
	}
	_ = root.Chtimes(name, file.ModTime, file.ModTime) // not every filesystem keeps times
	return nil
}
