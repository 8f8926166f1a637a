package query

import (
	"sidecar/watch/restore"
	"sidecar/watch/view"
)

// PlanExport returns the files that restore --to would write, without their content.
func PlanExport(v view.View, request RestoreRequest) ([]restore.Exported, error) {
	resolved, err := request.resolve(v)
	if err != nil {
		return nil, err
	}
	return restore.Export(v, resolved)
}

// ReadExported returns the first few of some files, with their content.
func ReadExported(v view.View, files []restore.Exported) ([]restore.Exported, error) {
	const enough = 8 << 20
	batch, size := v.Past.NewBatch(), 0
	defer batch.Close()
	for i := range files {
		file := &files[i]
		if size >= enough {
			return files[:i], nil
		}
		if file.Merged || file.IsLink() || file.Refusal != "" {
			continue
		}
		var err error
		file.Content, err = batch.Read(file.File)
		if err != nil {
			file.Refusal = err.Error()
		}
		size += len(file.Content)
	}
	return files, nil
}

// RecordedAs returns the name that a file at a real path has or would have, or "" if it would not be recorded.
func RecordedAs(v view.View, realPath string) (string, error) {
	name, _ := v.Layout.NameOf(realPath)
	return name, nil
}
