package hive

import (
	"cmp"
	"crypto/tls"
	"encoding/xml"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/hudi-go/hudi/internal/errs"
)

func (o *Options) completeFromSite() error {
	if o.ConfDir != "" {
		return o.readSite(o.ConfDir)
	}
	for _, place := range [][2]string{{"HIVE_CONF_DIR"}, {"HIVE_HOME", "conf"}, {"SPARK_CONF_DIR"}, {"SPARK_HOME", "conf"}, {"HADOOP_CONF_DIR"}} {
		if root := os.Getenv(place[0]); root != "" && len(o.URIs) == 0 {
			if err := o.readSite(filepath.Join(root, place[1])); !errors.Is(err, fs.ErrNotExist) {
				return err
			}
		}
	}
	return nil
}

func (o *Options) readSite(folder string) error {
	file := filepath.Join(folder, "hive-site.xml")
	content, err := os.ReadFile(file)
	if err != nil {
		return err
	}
	var site struct {
		Properties []struct {
			Name  string `xml:"name"`
			Value string `xml:"value"`
		} `xml:"property"`
	}
	if err := xml.Unmarshal(content, &site); err != nil {
		return fmt.Errorf("reading %s: %w", file, err)
	}
	values := map[string]string{}
	for _, p := range site.Properties { // Hive 3 added names without the prefix
		values[strings.TrimPrefix(strings.TrimSpace(p.Name), "hive.")] = strings.TrimSpace(p.Value)
	}
	if strings.EqualFold(values["metastore.sasl.enabled"], "true") {
		return errs.New(errs.Unsupported, "%s sets hive.metastore.sasl.enabled, and Kerberos cannot be used with a metastore", file)
	}
	if uris := cmp.Or(values["metastore.thrift.uris"], values["metastore.uris"]); uris != "" && len(o.URIs) == 0 {
		o.URIs = strings.Split(uris, ",")
	}
	if strings.EqualFold(values["metastore.use.SSL"], "true") && o.TLS == nil {
		o.TLS = &tls.Config{}
	}
	return nil
}
