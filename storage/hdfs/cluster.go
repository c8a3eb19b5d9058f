package hdfs

import (
	"cmp"
	"io/fs"
	"net"
	"net/url"
	"strconv"
	"strings"

	"github.com/colinmarc/hdfs/v2/hadoopconf"

	"github.com/hudi-go/hudi/internal/errs"
)

// cluster is a file system as Hadoop's configuration describes it.
type cluster struct {
	name      string // what its URIs have for a host
	namenodes []string
	umask     fs.FileMode
	conf      hadoopconf.HadoopConf
}

// findCluster resolves the host of a URL, which may be a name service or empty.
func findCluster(confDir, host string) (cluster, error) {
	conf, err := loadConf(confDir)
	if err != nil {
		return cluster{}, errs.New(errs.Invalid, "reading Hadoop's configuration: %w", err)
	}
	if host == "" {
		fallback, err := url.Parse(defaultFS(conf))
		if err != nil || fallback.Scheme != "hdfs" || fallback.Host == "" {
			return cluster{}, errs.New(errs.Invalid, "the table's hdfs URL has no host, and fs.defaultFS is not on HDFS: name a host, or set HADOOP_CONF_DIR")
		}
		host = fallback.Host
	}
	umask, err := strconv.ParseUint(cmp.Or(conf["fs.permissions.umask-mode"], "022"), 8, 9)
	if err != nil {
		return cluster{}, errs.New(errs.Unsupported, "fs.permissions.umask-mode must be in octal, such as 022")
	}
	address := url.URL{Host: host}
	namenodes := conf.NamenodesForNameservice(address.Hostname())
	if namenodes == nil {
		namenodes = []string{net.JoinHostPort(address.Hostname(), cmp.Or(address.Port(), "8020"))}
	}
	return cluster{name: host, namenodes: namenodes, umask: fs.FileMode(umask), conf: conf}, nil
}

func defaultFS(conf hadoopconf.HadoopConf) string {
	return cmp.Or(conf["fs.defaultFS"], conf["fs.default.name"])
}

// DefaultFS returns the URL beneath which Hadoop's configuration puts a path with no scheme, or "" if that is the local disk.
func (o Opener) DefaultFS() (string, error) {
	conf, err := loadConf(o.ConfDir)
	if strings.HasPrefix(defaultFS(conf), "file:") {
		return "", err
	}
	return defaultFS(conf), err
}

func loadConf(dir string) (conf hadoopconf.HadoopConf, err error) {
	if dir == "" {
		conf, err = hadoopconf.LoadFromEnvironment()
	} else if conf, err = hadoopconf.Load(dir); conf == nil && err == nil {
		err = errs.New(errs.Invalid, "%s has no core-site.xml or hdfs-site.xml", dir)
	}
	for name, value := range conf {
		conf[name] = strings.TrimSpace(value) // as Hadoop does
	}
	return conf, err
}
