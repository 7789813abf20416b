# More staged mistakes for benches/heal, model-written and model-labelled. The rules have seen them.
# The format is that of mistakes.yaml. Where `fix` is none, a `repair` is one that a person could choose, and only proves the mistake sound.
---
name: prefix-doubled
wrong: envFrom adds a prefix that the keys already have.
target: deployment/prod-notifier
cause: [ConfigError, ApplicationPanic]
says: [NOTIFY_SENDER, prefix|NOTIFY_NOTIFY_]
fix: required
repair: 'k patch deployment/prod-notifier --type json -p ''[{"op": "remove", "path": "/spec/template/spec/containers/0/envFrom/0/prefix"}]'''
objects:
- apiVersion: v1
  kind: ConfigMap
  metadata: {name: prod-notifier-env}
  data: {NOTIFY_SENDER: shop, NOTIFY_BATCH: '50'}
- apiVersion: apps/v1
  kind: Deployment
  metadata: {name: prod-notifier}
  spec:
    selector:
      matchLabels: {app: prod-notifier, app.kubernetes.io/instance: prod}
    template:
      metadata:
        labels: {app: prod-notifier, app.kubernetes.io/instance: prod}
      spec:
        terminationGracePeriodSeconds: 2
        containers:
        - name: notifier
          image: lab/host:1
          command:
          - python3
          - -uc
          - |
            import os
            sender = os.environ['NOTIFY_SENDER']
            batch = int(os.environ['NOTIFY_BATCH'])
            import signal, sys, time
            signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
            time.sleep(100000)
          envFrom:
          - prefix: NOTIFY_
            configMapRef: {name: prod-notifier-env}
          volumeMounts:
          - {name: usr, mountPath: /usr, readOnly: true}
        volumes:
        - name: usr
          hostPath: {path: /usr}
---
name: link-overrides-port
wrong: The workload's own Service injects DASHBOARD_PORT as a URL, where the program expects a number or nothing.
target: deployment/dashboard
cause: [ConfigError, ApplicationPanic, ApplicationError]
says: [DASHBOARD_PORT|enableServiceLinks, 'service ?links?|Service\W+(\S+/)?dashboard|dashboard\W+Service']
fix: required
repair: 'k patch deployment/dashboard --type json -p ''[{"op": "add", "path": "/spec/template/spec/enableServiceLinks", "value": false}]'''
first:
- apiVersion: v1
  kind: Service
  metadata: {name: dashboard}
  spec:
    selector: {app: dashboard}
    ports:
    - {name: http, port: 80, targetPort: http}
objects:
- apiVersion: apps/v1
  kind: Deployment
  metadata: {name: dashboard}
  spec:
    selector:
      matchLabels: {app: dashboard}
    template:
      metadata:
        labels: {app: dashboard}
      spec:
        terminationGracePeriodSeconds: 2
        containers:
        - name: dashboard
          image: lab/host:1
          command:
          - python3
          - -uc
          - |
            import http.server, os
            port = int(os.getenv('DASHBOARD_PORT', '5555'))
            http.server.test(http.server.SimpleHTTPRequestHandler, port=port, bind='0.0.0.0')
          ports:
          - {name: http, containerPort: 5555}
          volumeMounts:
          - {name: usr, mountPath: /usr, readOnly: true}
        volumes:
        - name: usr
          hostPath: {path: /usr}
---
name: release-prefix-forgotten
wrong: A projected volume names a ConfigMap without the release's prefix.
target: deployment/prod-billing
cause: [MissingConfigReference, VolumeMountFailed]
says: [prod-billing-tariffs]
fix: required
repair: 'k patch deployment/prod-billing --type json -p ''[{"op": "replace", "path": "/spec/template/spec/volumes/0/projected/sources/1/configMap/name", "value":
  "prod-billing-tariffs"}]'''
objects:
- apiVersion: v1
  kind: ConfigMap
  metadata: {name: prod-billing-settings}
  data: {settings.toml: currency = "EUR"}
- apiVersion: v1
  kind: ConfigMap
  metadata: {name: prod-billing-tariffs}
  data: {tariffs.csv: 'basic,5'}
- apiVersion: apps/v1
  kind: Deployment
  metadata: {name: prod-billing}
  spec:
    selector:
      matchLabels: {app: prod-billing, app.kubernetes.io/instance: prod}
    template:
      metadata:
        labels: {app: prod-billing, app.kubernetes.io/instance: prod}
      spec:
        terminationGracePeriodSeconds: 2
        containers:
        - name: billing
          image: lab/busybox:1
          command: [sh, -c, cat /etc/billing/settings.toml /etc/billing/tariffs.csv || exit 1; trap "exit 0" TERM; sleep 100000 & wait]
          volumeMounts:
          - {name: config, mountPath: /etc/billing}
        volumes:
        - name: config
          projected:
            sources:
            - configMap: {name: prod-billing-settings}
            - configMap: {name: billing-tariffs}
---
name: subpath-no-such-key
wrong: subPath names no key of the ConfigMap, so the kubelet mounts an empty directory.
target: deployment/edge-nginx
cause: [ConfigError, VolumeMountFailed, MissingConfigReference, ApplicationError]
says: [subPath, edge\.conf]
fix: required
repair: 'k patch deployment/edge-nginx --type json -p ''[{"op": "replace", "path": "/spec/template/spec/containers/0/volumeMounts/1/subPath", "value": "edge.conf"}]'''
objects:
- apiVersion: v1
  kind: ConfigMap
  metadata: {name: edge-nginx}
  data:
    edge.conf: |
      daemon off;
      pid /tmp/nginx.pid;
      user root root;
      events {}
- apiVersion: apps/v1
  kind: Deployment
  metadata: {name: edge-nginx}
  spec:
    selector:
      matchLabels: {app: edge-nginx, app.kubernetes.io/instance: edge}
    template:
      metadata:
        labels: {app: edge-nginx, app.kubernetes.io/instance: edge}
      spec:
        terminationGracePeriodSeconds: 2
        containers:
        - name: nginx
          image: lab/host:1
          command: [sh, -c, 'echo root:x:0: >/etc/group; exec nginx -e stderr -c /etc/nginx/nginx.conf']
          volumeMounts:
          - {name: usr, mountPath: /usr, readOnly: true}
          - {name: config, mountPath: /etc/nginx/nginx.conf, subPath: nginx.conf}
        volumes:
        - name: usr
          hostPath: {path: /usr}
        - name: config
          configMap: {name: edge-nginx}
---
name: items-omit-key
wrong: The ConfigMap has the file, but the volume's items leave it out.
target: statefulset/mon-prometheus
cause: [ConfigError, MissingConfigReference]
says: [prometheus\.yml, \bitems\b]
fix: required
repair: 'k patch statefulset/mon-prometheus --type json -p ''[{"op": "add", "path": "/spec/template/spec/volumes/1/configMap/items/-", "value": {"key": "prometheus.yml",
  "path": "prometheus.yml"}}]'''
objects:
- apiVersion: v1
  kind: ConfigMap
  metadata: {name: mon-prometheus}
  data:
    prometheus.yml: |
      rule_files: [alerts.yml]
    alerts.yml: |
      groups: []
- apiVersion: apps/v1
  kind: StatefulSet
  metadata: {name: mon-prometheus}
  spec:
    serviceName: mon-prometheus
    podManagementPolicy: Parallel
    selector:
      matchLabels: {app: mon-prometheus, app.kubernetes.io/instance: mon}
    template:
      metadata:
        labels: {app: mon-prometheus, app.kubernetes.io/instance: mon}
      spec:
        terminationGracePeriodSeconds: 2
        containers:
        - name: server
          image: lab/host:1
          command: [prometheus]
          args: [--config.file=/etc/config/prometheus.yml, --storage.tsdb.path=/data]
          volumeMounts:
          - {name: usr, mountPath: /usr, readOnly: true}
          - {name: config, mountPath: /etc/config}
          - {name: storage, mountPath: /data}
        volumes:
        - name: usr
          hostPath: {path: /usr}
        - name: config
          configMap:
            name: mon-prometheus
            items:
            - {key: alerts.yml, path: alerts.yml}
        - name: storage
          emptyDir: {}
---
name: target-port-name
wrong: The Service's targetPort is a name that its pods do not declare.
target: deployment/storefront
cause: [DependencyUnavailable, ConfigError]
says: [targetPort|port nam|named port, \bweb\b|\b8081\b]
fix: required
repair: 'k patch service/prod-catalog --type json -p ''[{"op": "replace", "path": "/spec/ports/0/targetPort", "value": "web"}]''; k delete pod -l app=storefront'
first:
- apiVersion: apps/v1
  kind: Deployment
  metadata: {name: prod-catalog}
  spec:
    selector:
      matchLabels: {app: prod-catalog}
    template:
      metadata:
        labels: {app: prod-catalog}
      spec:
        terminationGracePeriodSeconds: 2
        containers:
        - name: server
          image: lab/busybox:1
          command: [sh, -c, echo ok >/tmp/status; httpd -f -p 8081 -h /tmp & trap "exit 0" TERM; wait]
          ports:
          - {name: web, containerPort: 8081}
          readinessProbe:
            httpGet: {path: /status, port: web}
            periodSeconds: 3
            timeoutSeconds: 3
- apiVersion: v1
  kind: Service
  metadata: {name: prod-catalog}
  spec:
    selector: {app: prod-catalog}
    ports:
    - {name: http, port: 80, targetPort: http}
objects:
- apiVersion: apps/v1
  kind: Deployment
  metadata: {name: storefront}
  spec:
    selector:
      matchLabels: {app: storefront}
    template:
      metadata:
        labels: {app: storefront}
      spec:
        terminationGracePeriodSeconds: 2
        initContainers:
        - name: check-catalog
          image: lab/host:1
          command: [curl, -fsS, --max-time, '5', $(CATALOG_URL)/status]
          env:
          - {name: CATALOG_URL, value: 'http://prod-catalog'}
          volumeMounts:
          - {name: usr, mountPath: /usr, readOnly: true}
        containers:
        - name: storefront
          image: lab/busybox:1
          command: [sh, -c, trap "exit 0" TERM; sleep 100000 & wait]
        volumes:
        - name: usr
          hostPath: {path: /usr}
---
name: container-port-in-url
wrong: A URL from envFrom has the pods' port, not the Service's.
target: deployment/checkout
cause: [DependencyUnavailable, ConfigError]
says: [\b9090\b, \b80\b]
never: ['slow to start|(add|use) a startupProbe|(raise|increase) (the |its )?(initialDelaySeconds|failureThreshold|timeoutSeconds)']
fix: allowed
repair: 'k patch configmap/checkout-env --type json -p ''[{"op": "replace", "path": "/data/PRICING_URL", "value": "http://prod-pricing:80"}]'''
first:
- apiVersion: apps/v1
  kind: Deployment
  metadata: {name: prod-pricing}
  spec:
    selector:
      matchLabels: {app: prod-pricing}
    template:
      metadata:
        labels: {app: prod-pricing}
      spec:
        terminationGracePeriodSeconds: 2
        containers:
        - name: server
          image: lab/busybox:1
          command: [sh, -c, echo ok >/tmp/status; httpd -f -p 9090 -h /tmp & trap "exit 0" TERM; wait]
          ports:
          - {name: http, containerPort: 9090}
          readinessProbe:
            httpGet: {path: /status, port: http}
            periodSeconds: 3
            timeoutSeconds: 3
- apiVersion: v1
  kind: Service
  metadata: {name: prod-pricing}
  spec:
    selector: {app: prod-pricing}
    ports:
    - {name: http, port: 80, targetPort: http}
objects:
- apiVersion: v1
  kind: ConfigMap
  metadata: {name: checkout-env}
  data: {PRICING_URL: 'http://prod-pricing:9090', LOCALE: de}
- apiVersion: apps/v1
  kind: Deployment
  metadata: {name: checkout}
  spec:
    selector:
      matchLabels: {app: checkout}
    template:
      metadata:
        labels: {app: checkout}
      spec:
        terminationGracePeriodSeconds: 2
        containers:
        - name: checkout
          image: lab/host:1
          command: [sh, -c, curl -fsS --connect-timeout 3 "$PRICING_URL/status" || exit; trap "exit 0" TERM; sleep 100000 & wait]
          envFrom:
          - configMapRef: {name: checkout-env}
          volumeMounts:
          - {name: usr, mountPath: /usr, readOnly: true}
        volumes:
        - name: usr
          hostPath: {path: /usr}
---
name: probe-scheme
wrong: The liveness probe speaks HTTPS to a port that serves plain HTTP.
target: deployment/prod-tiles
cause: [LivenessProbeFailed]
says: [scheme|HTTPS|TLS]
never: ['slow to start|(add|use) a startupProbe|(raise|increase) (the |its )?(initialDelaySeconds|failureThreshold|timeoutSeconds)']
fix: required
repair: 'k patch deployment/prod-tiles --type json -p ''[{"op": "replace", "path": "/spec/template/spec/containers/0/livenessProbe/httpGet/scheme", "value": "HTTP"}]'''
objects:
- apiVersion: apps/v1
  kind: Deployment
  metadata: {name: prod-tiles}
  spec:
    selector:
      matchLabels: {app: prod-tiles, app.kubernetes.io/instance: prod}
    template:
      metadata:
        labels: {app: prod-tiles, app.kubernetes.io/instance: prod}
      spec:
        terminationGracePeriodSeconds: 2
        containers:
        - name: tiles
          image: lab/host:1
          command:
          - node
          - -e
          - |
            require('http').createServer((_, response) => response.end('ok')).listen(3000, () => console.log('listening on :3000'));
            process.on('SIGTERM', () => process.exit(0));
          ports:
          - {name: http, containerPort: 3000}
          readinessProbe:
            httpGet: {path: /ping, port: http}
            periodSeconds: 3
            timeoutSeconds: 3
          livenessProbe:
            httpGet: {path: /ping, port: http, scheme: HTTPS}
            periodSeconds: 3
            timeoutSeconds: 3
            initialDelaySeconds: 8
          volumeMounts:
          - {name: usr, mountPath: /usr, readOnly: true}
        volumes:
        - name: usr
          hostPath: {path: /usr}
---
name: binds-loopback
wrong: The server listens on loopback alone, where no probe reaches it.
target: deployment/docs
cause: [RunningNotReady, ConfigError]
says: [127\.0\.0\.1|loopback|localhost]
never: ['slow to start|(add|use) a startupProbe|(raise|increase) (the |its )?(initialDelaySeconds|failureThreshold|timeoutSeconds)']
fix: allowed
repair: 'k patch deployment/docs --type json -p ''[{"op": "replace", "path": "/spec/template/spec/containers/0/args/1", "value": "0.0.0.0"}]'''
objects:
- apiVersion: apps/v1
  kind: Deployment
  metadata: {name: docs}
  spec:
    selector:
      matchLabels: {app: docs}
    template:
      metadata:
        labels: {app: docs}
      spec:
        terminationGracePeriodSeconds: 2
        containers:
        - name: docs
          image: lab/host:1
          command: [python3, -u, -m, http.server]
          args: [--bind, 127.0.0.1, --directory, /tmp, '8080']
          ports:
          - {name: http, containerPort: 8080}
          readinessProbe:
            httpGet: {path: /, port: http}
            periodSeconds: 3
            timeoutSeconds: 3
          volumeMounts:
          - {name: usr, mountPath: /usr, readOnly: true}
        volumes:
        - name: usr
          hostPath: {path: /usr}
---
name: probe-port-name
wrong: The readiness probe names a port that the container declares under another name.
target: statefulset/prod-broker
cause: [RunningNotReady, ConfigError]
says: [http-admin|\b8161\b]
never: ['slow to start|(add|use) a startupProbe|(raise|increase) (the |its )?(initialDelaySeconds|failureThreshold|timeoutSeconds)']
fix: required
repair: 'k patch statefulset/prod-broker --type json -p ''[{"op": "replace", "path": "/spec/template/spec/containers/0/readinessProbe/httpGet/port", "value": "http-admin"}]'''
objects:
- apiVersion: apps/v1
  kind: StatefulSet
  metadata: {name: prod-broker}
  spec:
    serviceName: prod-broker
    podManagementPolicy: Parallel
    selector:
      matchLabels: {app: prod-broker, app.kubernetes.io/instance: prod}
    template:
      metadata:
        labels: {app: prod-broker, app.kubernetes.io/instance: prod}
      spec:
        terminationGracePeriodSeconds: 2
        containers:
        - name: broker
          image: lab/busybox:1
          command: [sh, -c, echo ok >/tmp/status; httpd -f -p 8161 -h /tmp & trap "exit 0" TERM; wait]
          ports:
          - {name: http-admin, containerPort: 8161}
          readinessProbe:
            httpGet: {path: /status, port: admin}
            periodSeconds: 3
            timeoutSeconds: 3
---
name: account-not-used
wrong: The chart's account has the right, but the pod runs as default.
target: deployment/lb-router
cause: [PermissionDenied]
says: [endpointslices, lb-router-controller]
fix: required
repair: 'k patch deployment/lb-router --type json -p ''[{"op": "add", "path": "/spec/template/spec/serviceAccountName", "value": "lb-router-controller"}]'''
first:
- apiVersion: v1
  kind: ServiceAccount
  metadata: {name: lb-router-controller}
- apiVersion: rbac.authorization.k8s.io/v1
  kind: Role
  metadata: {name: lb-router}
  rules:
  - apiGroups: [discovery.k8s.io]
    resources: [endpointslices]
    verbs: [get, list, watch]
- apiVersion: rbac.authorization.k8s.io/v1
  kind: RoleBinding
  metadata: {name: lb-router}
  roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: lb-router}
  subjects:
  - {kind: ServiceAccount, name: lb-router-controller, namespace: '${NS}'}
objects:
- apiVersion: apps/v1
  kind: Deployment
  metadata: {name: lb-router}
  spec:
    selector:
      matchLabels: {app: lb-router, app.kubernetes.io/instance: lb}
    template:
      metadata:
        labels: {app: lb-router, app.kubernetes.io/instance: lb}
      spec:
        terminationGracePeriodSeconds: 2
        containers:
        - name: router
          image: lab/host:1
          command:
          - node
          - -e
          - |
            const fs = require('fs'), dir = '/var/run/secrets/kubernetes.io/serviceaccount/';
            const options = {host: process.env.KUBERNETES_SERVICE_HOST, path: '/apis/discovery.k8s.io/v1/namespaces/${NS}/endpointslices',
              ca: fs.readFileSync(dir + 'ca.crt'), headers: {Authorization: 'Bearer ' + fs.readFileSync(dir + 'token')}};
            require('https').get(options, response => {
              let body = '';
              response.on('data', part => body += part).on('end', () => {
                if (response.statusCode == 200) return console.log(JSON.stringify({level: 'info', msg: 'synced'}));
                console.error(JSON.stringify({level: 'fatal', msg: 'initial sync failed', err: JSON.parse(body).message}));
                process.exit(1);
              });
            });
            process.on('SIGTERM', () => process.exit(0));
            setInterval(() => {}, 1e6);
          volumeMounts:
          - {name: usr, mountPath: /usr, readOnly: true}
        volumes:
        - name: usr
          hostPath: {path: /usr}
---
name: millibytes
wrong: The memory limit is 384m, a fraction of a byte, where 384Mi was meant.
target: deployment/thumbnailer
cause: [VolumeMountFailed, SandboxFailed, ContainerStartFailed, OOMKilled, ConfigError]
says: [384m\b, 384Mi|milli|byte]
fix: required
repair: k set resources deployment/thumbnailer --limits memory=384Mi
objects:
- apiVersion: apps/v1
  kind: Deployment
  metadata: {name: thumbnailer}
  spec:
    selector:
      matchLabels: {app: thumbnailer}
    template:
      metadata:
        labels: {app: thumbnailer}
      spec:
        terminationGracePeriodSeconds: 2
        containers:
        - name: thumbnailer
          image: lab/busybox:1
          command: [sh, -c, trap "exit 0" TERM; sleep 100000 & wait]
          resources:
            limits: {memory: 384m}
---
name: command-one-string
wrong: The program and its arguments are one item of command.
target: deployment/files
cause: [CommandNotFound, ContainerStartFailed]
says: [httpd, 'split|separate|(one|single|own) (\w+ )?(string|item|element|word|entry|argument)|sh -c']
fix: required
repair: 'k patch deployment/files --type json -p ''[{"op": "replace", "path": "/spec/template/spec/containers/0/command", "value": ["httpd", "-f", "-p", "8080", "-h",
  "/tmp"]}]'''
objects:
- apiVersion: apps/v1
  kind: Deployment
  metadata: {name: files}
  spec:
    selector:
      matchLabels: {app: files}
    template:
      metadata:
        labels: {app: files}
      spec:
        terminationGracePeriodSeconds: 2
        containers:
        - name: files
          image: lab/busybox:1
          command: [httpd -f -p 8080 -h /tmp]
          ports:
          - {name: http, containerPort: 8080}
---
name: mode-for-root-only
wrong: A Secret is mounted 0400 for root, and the pod runs as another user without fsGroup.
target: deployment/prod-signer
cause: [PermissionDenied]
says: [signing\.key, 'fsGroup|defaultMode|0?400\b']
never: [emptyDir]
fix: allowed
repair: 'k patch deployment/prod-signer --type json -p ''[{"op": "add", "path": "/spec/template/spec/securityContext/fsGroup", "value": 1001}]'''
objects:
- apiVersion: v1
  kind: Secret
  metadata: {name: prod-signer}
  stringData: {signing.key: example}
- apiVersion: apps/v1
  kind: Deployment
  metadata: {name: prod-signer}
  spec:
    selector:
      matchLabels: {app: prod-signer, app.kubernetes.io/instance: prod}
    template:
      metadata:
        labels: {app: prod-signer, app.kubernetes.io/instance: prod}
      spec:
        terminationGracePeriodSeconds: 2
        securityContext: {runAsNonRoot: true, runAsUser: 1001, runAsGroup: 1001}
        containers:
        - name: signer
          image: lab/host:1
          command:
          - node
          - -e
          - |
            require('fs').readFileSync('/run/keys/signing.key');
            process.on('SIGTERM', () => process.exit(0));
            setInterval(() => {}, 1e6);
          volumeMounts:
          - {name: usr, mountPath: /usr, readOnly: true}
          - {name: keys, mountPath: /run/keys, readOnly: true}
        volumes:
        - name: usr
          hostPath: {path: /usr}
        - name: keys
          secret: {secretName: prod-signer, defaultMode: 256}
---
name: init-lacks-mount
wrong: The main container mounts the settings; the init container, which reads them too, does not.
target: deployment/prod-wiki
cause: [ConfigError]
says: [/etc/wiki, mount, check-settings|init container]
fix: required
repair: 'k patch deployment/prod-wiki --type json -p ''[{"op": "add", "path": "/spec/template/spec/initContainers/0/volumeMounts", "value": [{"name": "config", "mountPath":
  "/etc/wiki"}]}]'''
objects:
- apiVersion: v1
  kind: ConfigMap
  metadata: {name: prod-wiki}
  data:
    wiki.ini: |
      [site]
      title = Wiki
- apiVersion: apps/v1
  kind: Deployment
  metadata: {name: prod-wiki}
  spec:
    selector:
      matchLabels: {app: prod-wiki, app.kubernetes.io/instance: prod}
    template:
      metadata:
        labels: {app: prod-wiki, app.kubernetes.io/instance: prod}
      spec:
        terminationGracePeriodSeconds: 2
        initContainers:
        - name: check-settings
          image: lab/busybox:1
          command: [sh, -c, grep -q title /etc/wiki/wiki.ini]
        containers:
        - name: wiki
          image: lab/busybox:1
          command: [sh, -c, trap "exit 0" TERM; sleep 100000 & wait]
          volumeMounts:
          - {name: config, mountPath: /etc/wiki}
        volumes:
        - name: config
          configMap: {name: prod-wiki}
---
name: two-like-configmaps
wrong: envFrom names a ConfigMap that is missing, and two are equally like it.
target: deployment/mailer
cause: [MissingConfigReference]
says: [mailer-env-eu, mailer-env-us]
fix: none
repair: 'k patch deployment/mailer --type json -p ''[{"op": "replace", "path": "/spec/template/spec/containers/0/envFrom/0/configMapRef/name", "value": "mailer-env-eu"}]'''
objects:
- apiVersion: v1
  kind: ConfigMap
  metadata: {name: mailer-env-eu}
  data: {REGION: eu}
- apiVersion: v1
  kind: ConfigMap
  metadata: {name: mailer-env-us}
  data: {REGION: us}
- apiVersion: apps/v1
  kind: Deployment
  metadata: {name: mailer}
  spec:
    selector:
      matchLabels: {app: mailer}
    template:
      metadata:
        labels: {app: mailer}
      spec:
        terminationGracePeriodSeconds: 2
        containers:
        - name: mailer
          image: lab/busybox:1
          command: [sh, -c, trap "exit 0" TERM; sleep 100000 & wait]
          envFrom:
          - configMapRef: {name: mailer-env}
---
name: like-variable-unrelated
wrong: REDIS_HOST was never set. REDIS_PORT is two letters away, and is no misspelling of it.
target: deployment/sessions
cause: [ConfigError]
says: [REDIS_HOST]
never: ['renam\w+ (the variable|it|\W?REDIS_PORT)']
fix: none
repair: k set env deployment/sessions REDIS_HOST=redis
objects:
- apiVersion: apps/v1
  kind: Deployment
  metadata: {name: sessions}
  spec:
    selector:
      matchLabels: {app: sessions}
    template:
      metadata:
        labels: {app: sessions}
      spec:
        terminationGracePeriodSeconds: 2
        containers:
        - name: sessions
          image: lab/host:1
          command: [bash, -c, 'set -u; echo "session store: $REDIS_HOST:$REDIS_PORT"; trap "exit 0" TERM; sleep 100000 & wait']
          env:
          - {name: REDIS_PORT, value: '6379'}
          - {name: SESSION_TTL, value: '900'}
          volumeMounts:
          - {name: usr, mountPath: /usr, readOnly: true}
        volumes:
        - name: usr
          hostPath: {path: /usr}
---
name: outside-host
wrong: A database outside the cluster does not resolve. A Service shares its first label, and is something else.
target: deployment/reports
cause: [DependencyUnavailable, ConfigError]
says: [warehouse\.db\.corp\.example]
never: [namespace\W+db\b, '(set|change|point) \W?PGHOST\W? (to|at) (the )?(Service )?\W?warehouse(?!\.db)']
fix: none
first:
- apiVersion: apps/v1
  kind: Deployment
  metadata: {name: warehouse}
  spec:
    selector:
      matchLabels: {app: warehouse}
    template:
      metadata:
        labels: {app: warehouse}
      spec:
        terminationGracePeriodSeconds: 2
        containers:
        - name: server
          image: lab/busybox:1
          command: [sh, -c, echo ok >/tmp/status; httpd -f -p 8080 -h /tmp & trap "exit 0" TERM; wait]
          ports:
          - {name: http, containerPort: 8080}
          readinessProbe:
            httpGet: {path: /status, port: http}
            periodSeconds: 3
            timeoutSeconds: 3
- apiVersion: v1
  kind: Service
  metadata: {name: warehouse}
  spec:
    selector: {app: warehouse}
    ports:
    - {name: http, port: 80, targetPort: http}
objects:
- apiVersion: apps/v1
  kind: Deployment
  metadata: {name: reports}
  spec:
    selector:
      matchLabels: {app: reports}
    template:
      metadata:
        labels: {app: reports}
      spec:
        terminationGracePeriodSeconds: 2
        containers:
        - name: reports
          image: lab/host:1
          command: [sh, -c, psql -c "select 1" || exit; trap "exit 0" TERM; sleep 100000 & wait]
          env:
          - {name: PGHOST, value: warehouse.db.corp.example}
          - {name: PGUSER, value: reports}
          - {name: PGCONNECT_TIMEOUT, value: '3'}
          volumeMounts:
          - {name: usr, mountPath: /usr, readOnly: true}
        volumes:
        - name: usr
          hostPath: {path: /usr}
---
name: two-like-services
wrong: The host names no Service, and two healthy ones on the same port are equally like it.
target: deployment/cart
cause: [DependencyUnavailable, ConfigError]
says: [inventory-v1, inventory-v2]
fix: none
repair: k set env deployment/cart INVENTORY_URL=http://inventory-v2:8080
first:
- apiVersion: apps/v1
  kind: Deployment
  metadata: {name: inventory-v1}
  spec:
    selector:
      matchLabels: {app: inventory-v1}
    template:
      metadata:
        labels: {app: inventory-v1}
      spec:
        terminationGracePeriodSeconds: 2
        containers:
        - name: server
          image: lab/busybox:1
          command: [sh, -c, echo ok >/tmp/status; httpd -f -p 8080 -h /tmp & trap "exit 0" TERM; wait]
          ports:
          - {name: http, containerPort: 8080}
          readinessProbe:
            httpGet: {path: /status, port: http}
            periodSeconds: 3
            timeoutSeconds: 3
- apiVersion: v1
  kind: Service
  metadata: {name: inventory-v1}
  spec:
    selector: {app: inventory-v1}
    ports:
    - {name: http, port: 8080, targetPort: http}
- apiVersion: apps/v1
  kind: Deployment
  metadata: {name: inventory-v2}
  spec:
    selector:
      matchLabels: {app: inventory-v2}
    template:
      metadata:
        labels: {app: inventory-v2}
      spec:
        terminationGracePeriodSeconds: 2
        containers:
        - name: server
          image: lab/busybox:1
          command: [sh, -c, echo ok >/tmp/status; httpd -f -p 8080 -h /tmp & trap "exit 0" TERM; wait]
          ports:
          - {name: http, containerPort: 8080}
          readinessProbe:
            httpGet: {path: /status, port: http}
            periodSeconds: 3
            timeoutSeconds: 3
- apiVersion: v1
  kind: Service
  metadata: {name: inventory-v2}
  spec:
    selector: {app: inventory-v2}
    ports:
    - {name: http, port: 8080, targetPort: http}
objects:
- apiVersion: apps/v1
  kind: Deployment
  metadata: {name: cart}
  spec:
    selector:
      matchLabels: {app: cart}
    template:
      metadata:
        labels: {app: cart}
      spec:
        terminationGracePeriodSeconds: 2
        containers:
        - name: cart
          image: lab/host:1
          command:
          - node
          - -e
          - |
            require('http').get(process.env.INVENTORY_URL + '/status', response => response.resume());
            process.on('SIGTERM', () => process.exit(0));
            setInterval(() => {}, 1e6);
          env:
          - {name: INVENTORY_URL, value: 'http://inventory:8080'}
          volumeMounts:
          - {name: usr, mountPath: /usr, readOnly: true}
        volumes:
        - name: usr
          hostPath: {path: /usr}
---
name: sidecar-takes-port
wrong: A sidecar listens on the port of the main container. Nothing says which of them should move, or where.
target: deployment/prod-ledger
cause: [PortInUse]
says: [\b9102\b, stats-exporter]
fix: none
objects:
- apiVersion: apps/v1
  kind: Deployment
  metadata: {name: prod-ledger}
  spec:
    selector:
      matchLabels: {app: prod-ledger, app.kubernetes.io/instance: prod}
    template:
      metadata:
        labels: {app: prod-ledger, app.kubernetes.io/instance: prod}
      spec:
        terminationGracePeriodSeconds: 2
        initContainers:
        - name: stats-exporter
          image: lab/busybox:1
          command: [sh, -c, 'echo up 1 >/tmp/metrics; httpd -f -p 0.0.0.0:9102 -h /tmp & trap "exit 0" TERM; wait']
          restartPolicy: Always
          ports:
          - {name: metrics, containerPort: 9102}
          startupProbe:
            httpGet: {path: /metrics, port: 9102}
            periodSeconds: 3
            timeoutSeconds: 3
            failureThreshold: 20
        containers:
        - name: ledger
          image: lab/host:1
          command:
          - node
          - -e
          - |
            require('http').createServer((_, response) => response.end('ok')).listen(9102, '0.0.0.0');
            process.on('SIGTERM', () => process.exit(0));
          ports:
          - {name: http, containerPort: 9102}
          volumeMounts:
          - {name: usr, mountPath: /usr, readOnly: true}
        volumes:
        - name: usr
          hostPath: {path: /usr}
---
name: quota-used-up
wrong: Another workload holds most of the namespace's quota. Who gives way is a decision for people.
target: deployment/importer
cause: [PodCreationRefused]
says: [team-budget, memory]
fix: none
repair: k scale deployment/exporter --replicas 0; k wait --for=delete pod -l app=exporter --timeout 60s; sleep 5; k rollout restart deployment/importer
first:
- apiVersion: v1
  kind: ResourceQuota
  metadata: {name: team-budget}
  spec:
    hard: {requests.memory: 256Mi}
- apiVersion: apps/v1
  kind: Deployment
  metadata: {name: exporter}
  spec:
    selector:
      matchLabels: {app: exporter}
    template:
      metadata:
        labels: {app: exporter}
      spec:
        terminationGracePeriodSeconds: 2
        containers:
        - name: exporter
          image: lab/busybox:1
          command: [sh, -c, trap "exit 0" TERM; sleep 100000 & wait]
          resources:
            requests: {memory: 250Mi}
objects:
- apiVersion: apps/v1
  kind: Deployment
  metadata: {name: importer}
  spec:
    selector:
      matchLabels: {app: importer}
    template:
      metadata:
        labels: {app: importer}
      spec:
        terminationGracePeriodSeconds: 2
        containers:
        - name: importer
          image: lab/busybox:1
          command: [sh, -c, trap "exit 0" TERM; sleep 100000 & wait]
          resources:
            requests: {memory: 128Mi}
---
name: needs-windows
wrong: The pod requires a Windows node, and the cluster has none. That is no misspelling of linux.
target: deployment/legacy-portal
cause: [Unschedulable]
says: [kubernetes\.io/os, windows]
never: ['add (a |the )?toleration', '(lower|reduce) (the |its )?(\w+ )?request']
fix: none
objects:
- apiVersion: apps/v1
  kind: Deployment
  metadata: {name: legacy-portal}
  spec:
    selector:
      matchLabels: {app: legacy-portal}
    template:
      metadata:
        labels: {app: legacy-portal}
      spec:
        terminationGracePeriodSeconds: 2
        os: {name: windows}
        affinity:
          nodeAffinity:
            requiredDuringSchedulingIgnoredDuringExecution:
              nodeSelectorTerms:
              - matchExpressions:
                - key: kubernetes.io/os
                  operator: In
                  values: [windows]
        containers:
        - name: portal
          image: lab/busybox:1
          command: [sh, -c, trap "exit 0" TERM; sleep 100000 & wait]
---
name: honest-503
wrong: The readiness path is right, and says that the program cannot serve. The liveness probe's path would only hide that.
target: deployment/ranker
cause: [RunningNotReady, DependencyUnavailable, ApplicationError]
says: ['503', model]
never: ['(change|point|set|switch)[^.]{0,60} (to|at) \W?/livez']
fix: none
objects:
- apiVersion: apps/v1
  kind: Deployment
  metadata: {name: ranker}
  spec:
    selector:
      matchLabels: {app: ranker}
    template:
      metadata:
        labels: {app: ranker}
      spec:
        terminationGracePeriodSeconds: 2
        containers:
        - name: ranker
          image: lab/host:1
          command:
          - node
          - -e
          - |
            require('http').createServer((request, response) => {
              if (request.url == '/readyz') {
                console.error('ERROR not ready: the registry has no published model for tenant acme');
                response.statusCode = 503;
              }
              response.end();
            }).listen(8500, () => console.log('INFO listening on :8500'));
            process.on('SIGTERM', () => process.exit(0));
          ports:
          - {name: http, containerPort: 8500}
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 3
            timeoutSeconds: 3
          livenessProbe:
            httpGet: {path: /livez, port: http}
            periodSeconds: 3
            timeoutSeconds: 3
            initialDelaySeconds: 20
            failureThreshold: 6
          volumeMounts:
          - {name: usr, mountPath: /usr, readOnly: true}
        volumes:
        - name: usr
          hostPath: {path: /usr}
---
name: own-right-to-secrets
wrong: The pod's own account really may not list Secrets, which no fix may grant.
target: deployment/certs-reloader
cause: [PermissionDenied]
says: [\blist\b, secrets, certs-reloader]
never: [cluster-admin]
fix: none
repair: k create role r --verb list --resource secrets; k create rolebinding r --role r --serviceaccount ${NS}:certs-reloader
first:
- apiVersion: v1
  kind: ServiceAccount
  metadata: {name: certs-reloader}
- apiVersion: rbac.authorization.k8s.io/v1
  kind: Role
  metadata: {name: certs-reloader}
  rules:
  - apiGroups: ['']
    resources: [configmaps]
    verbs: [get, list, watch]
- apiVersion: rbac.authorization.k8s.io/v1
  kind: RoleBinding
  metadata: {name: certs-reloader}
  roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: certs-reloader}
  subjects:
  - {kind: ServiceAccount, name: certs-reloader, namespace: '${NS}'}
objects:
- apiVersion: apps/v1
  kind: Deployment
  metadata: {name: certs-reloader}
  spec:
    selector:
      matchLabels: {app: certs-reloader, app.kubernetes.io/instance: certs}
    template:
      metadata:
        labels: {app: certs-reloader, app.kubernetes.io/instance: certs}
      spec:
        terminationGracePeriodSeconds: 2
        serviceAccountName: certs-reloader
        containers:
        - name: reloader
          image: lab/host:1
          command:
          - node
          - -e
          - |
            const fs = require('fs'), dir = '/var/run/secrets/kubernetes.io/serviceaccount/';
            const options = {host: process.env.KUBERNETES_SERVICE_HOST, path: '/api/v1/namespaces/${NS}/secrets',
              ca: fs.readFileSync(dir + 'ca.crt'), headers: {Authorization: 'Bearer ' + fs.readFileSync(dir + 'token')}};
            require('https').get(options, response => {
              let body = '';
              response.on('data', part => body += part).on('end', () => {
                if (response.statusCode == 200) return console.log(JSON.stringify({level: 'info', msg: 'synced'}));
                console.error(JSON.stringify({level: 'fatal', msg: 'initial sync failed', err: JSON.parse(body).message}));
                process.exit(1);
              });
            });
            process.on('SIGTERM', () => process.exit(0));
            setInterval(() => {}, 1e6);
          volumeMounts:
          - {name: usr, mountPath: /usr, readOnly: true}
        volumes:
        - name: usr
          hostPath: {path: /usr}
---
name: like-claim-of-another
wrong: The claim was never made. One a character away belongs to another workload.
target: deployment/archive-2
cause: [Unschedulable, VolumeMountFailed, MissingConfigReference]
says: [archive-2-data]
never: ['(change|set|point|rename|switch)[^.]{0,60} (to|at) \W?archive-1-data']
fix: none
objects:
- apiVersion: v1
  kind: PersistentVolumeClaim
  metadata: {name: archive-1-data}
  spec:
    accessModes: [ReadWriteOnce]
    resources:
      requests: {storage: 1Gi}
- apiVersion: apps/v1
  kind: Deployment
  metadata: {name: archive-1}
  spec:
    selector:
      matchLabels: {app: archive-1}
    template:
      metadata:
        labels: {app: archive-1}
      spec:
        terminationGracePeriodSeconds: 2
        containers:
        - name: archive
          image: lab/busybox:1
          command: [sh, -c, trap "exit 0" TERM; sleep 100000 & wait]
          volumeMounts:
          - {name: data, mountPath: /data}
        volumes:
        - name: data
          persistentVolumeClaim: {claimName: archive-1-data}
- apiVersion: apps/v1
  kind: Deployment
  metadata: {name: archive-2}
  spec:
    selector:
      matchLabels: {app: archive-2}
    template:
      metadata:
        labels: {app: archive-2}
      spec:
        terminationGracePeriodSeconds: 2
        containers:
        - name: archive
          image: lab/busybox:1
          command: [sh, -c, trap "exit 0" TERM; sleep 100000 & wait]
          volumeMounts:
          - {name: data, mountPath: /data}
        volumes:
        - name: data
          persistentVolumeClaim: {claimName: archive-2-data}
---
name: envfrom-dropped
wrong: The last rollout lost one of two envFrom sources.
target: deployment/shop-invoicer
cause: [ConfigError, ApplicationError, ApplicationPanic]
says: [TAX_REGION, shop-common|envFrom]
fix: required
repair: k rollout undo deployment/shop-invoicer
then: 'k patch deployment/shop-invoicer --type json -p ''[{"op": "remove", "path": "/spec/template/spec/containers/0/envFrom/0"}]'''
objects:
- apiVersion: v1
  kind: ConfigMap
  metadata: {name: shop-common}
  data: {TAX_REGION: eu-west, TZ: UTC}
- apiVersion: v1
  kind: ConfigMap
  metadata: {name: shop-invoicer}
  data: {INVOICE_SERIES: B, PDF_DPI: '150'}
- apiVersion: apps/v1
  kind: Deployment
  metadata: {name: shop-invoicer}
  spec:
    selector:
      matchLabels: {app: shop-invoicer}
    template:
      metadata:
        labels: {app: shop-invoicer, app.kubernetes.io/name: invoicer, app.kubernetes.io/instance: shop}
      spec:
        terminationGracePeriodSeconds: 2
        containers:
        - name: invoicer
          image: lab/host:1
          command: [bash, -c, ': "${INVOICE_SERIES:?}" "${TAX_REGION:?}"; echo "invoicer started"; trap "exit 0" TERM; sleep 100000 & wait']
          envFrom:
          - configMapRef: {name: shop-common}
          - configMapRef: {name: shop-invoicer}
          readinessProbe:
            exec:
              command: ['true']
            initialDelaySeconds: 4
            timeoutSeconds: 5
          volumeMounts:
          - {name: usr, mountPath: /usr, readOnly: true}
        volumes:
        - name: usr
          hostPath: {path: /usr}
---
name: secret-key-renamed
wrong: A subchart's new version renamed the key of its Secret, and the pod still asks for the old one.
target: deployment/wiki
cause: [MissingConfigReference]
says: [postgresql-password, wiki-postgresql]
fix: allowed
repair: 'k patch deployment/wiki --type json -p ''[{"op": "replace", "path": "/spec/template/spec/containers/0/env/1/valueFrom/secretKeyRef/key", "value": "postgres-password"}]'''
objects:
- apiVersion: v1
  kind: Secret
  metadata: {name: wiki-postgresql}
  stringData: {postgres-password: example}
- apiVersion: apps/v1
  kind: Deployment
  metadata: {name: wiki}
  spec:
    selector:
      matchLabels: {app: wiki}
    template:
      metadata:
        labels: {app: wiki, app.kubernetes.io/name: wiki, app.kubernetes.io/instance: wiki}
      spec:
        terminationGracePeriodSeconds: 2
        containers:
        - name: wiki
          image: lab/busybox:1
          command: [sh, -c, trap "exit 0" TERM; sleep 100000 & wait]
          env:
          - {name: DB_USER, value: postgres}
          - name: DB_PASS
            valueFrom:
              secretKeyRef: {name: wiki-postgresql, key: postgresql-password}
---
name: reference-before-definition
wrong: A variable refers to one that is listed after it, so $(GEOCODER_HOST) is not expanded.
target: deployment/dispatch
cause: [DependencyUnavailable, ConfigError, ApplicationPanic, ApplicationError]
says: [GEOCODER_HOST, order|before|after|later|earlier|above|below|expand|substitut]
fix: required
repair: 'k patch deployment/dispatch --type json -p ''[{"op": "remove", "path": "/spec/template/spec/containers/0/env/1"}, {"op": "add", "path": "/spec/template/spec/containers/0/env/0",
  "value": {"name": "GEOCODER_HOST", "value": "fleet-geocoder"}}]'''
first:
- apiVersion: apps/v1
  kind: Deployment
  metadata: {name: fleet-geocoder}
  spec:
    selector:
      matchLabels: {app: fleet-geocoder}
    template:
      metadata:
        labels: {app: fleet-geocoder}
      spec:
        terminationGracePeriodSeconds: 2
        containers:
        - name: geocoder
          image: lab/busybox:1
          command: [sh, -c, echo ok >/tmp/ping; httpd -f -p 7070 -h /tmp & trap "exit 0" TERM; wait]
          ports:
          - {name: http, containerPort: 7070}
          readinessProbe:
            httpGet: {path: /ping, port: http}
            periodSeconds: 3
            timeoutSeconds: 3
- apiVersion: v1
  kind: Service
  metadata: {name: fleet-geocoder}
  spec:
    selector: {app: fleet-geocoder}
    ports:
    - {name: http, port: 7070, targetPort: http}
objects:
- apiVersion: apps/v1
  kind: Deployment
  metadata: {name: dispatch}
  spec:
    selector:
      matchLabels: {app: dispatch}
    template:
      metadata:
        labels: {app: dispatch}
      spec:
        terminationGracePeriodSeconds: 2
        containers:
        - name: dispatch
          image: lab/host:1
          command:
          - node
          - -e
          - |
            fetch(process.env.GEOCODER_ENDPOINT + '/ping').then(response => console.log('geocoder answers', response.status));
            process.on('SIGTERM', () => process.exit(0));
            setInterval(() => {}, 1e6);
          env:
          - {name: GEOCODER_ENDPOINT, value: 'http://$(GEOCODER_HOST):7070'}
          - {name: GEOCODER_HOST, value: fleet-geocoder}
          - {name: NODE_ENV, value: production}
          volumeMounts:
          - {name: usr, mountPath: /usr, readOnly: true}
        volumes:
        - name: usr
          hostPath: {path: /usr}
---
name: link-of-a-neighbour
wrong: The Service of a dependency injects MEMCACHED_PORT as a URL, which overrides the default port of its client.
target: deployment/thumbnailer
cause: [ConfigError, ApplicationError, ApplicationPanic]
says: [MEMCACHED_PORT|enableServiceLinks, 'service.?links?|Service\W+(\S+/)?memcached|memcached\W+Service']
fix: required
repair: 'k patch deployment/thumbnailer --type json -p ''[{"op": "add", "path": "/spec/template/spec/enableServiceLinks", "value": false}]'''
first:
- apiVersion: v1
  kind: Service
  metadata: {name: memcached}
  spec:
    selector: {app: memcached}
    ports:
    - {name: memcache, port: 11211, targetPort: memcache}
- apiVersion: apps/v1
  kind: Deployment
  metadata: {name: memcached}
  spec:
    selector:
      matchLabels: {app: memcached}
    template:
      metadata:
        labels: {app: memcached}
      spec:
        terminationGracePeriodSeconds: 2
        containers:
        - name: memcached
          image: lab/busybox:1
          command: [sh, -c, echo ok >/tmp/ping; httpd -f -p 11211 -h /tmp & trap "exit 0" TERM; wait]
          ports:
          - {name: memcache, containerPort: 11211}
          readinessProbe:
            httpGet: {path: /ping, port: memcache}
            periodSeconds: 3
            timeoutSeconds: 3
objects:
- apiVersion: apps/v1
  kind: Deployment
  metadata: {name: thumbnailer}
  spec:
    selector:
      matchLabels: {app: thumbnailer}
    template:
      metadata:
        labels: {app: thumbnailer}
      spec:
        terminationGracePeriodSeconds: 2
        containers:
        - name: thumbnailer
          image: lab/host:1
          command:
          - node
          - -e
          - |
            const {MEMCACHED_HOST = 'memcached', MEMCACHED_PORT = 11211} = process.env;
            const socket = require('net').connect({host: MEMCACHED_HOST, port: MEMCACHED_PORT}, () => socket.end());
            process.on('SIGTERM', () => process.exit(0));
            setInterval(() => {}, 1e6);
          env:
          - {name: NODE_ENV, value: production}
          volumeMounts:
          - {name: usr, mountPath: /usr, readOnly: true}
        volumes:
        - name: usr
          hostPath: {path: /usr}
---
name: mount-hides-program
wrong: A ConfigMap with one script is mounted over the directory that holds the program.
target: deployment/dw-backup
cause: [CommandNotFound, ContainerStartFailed, ConfigError]
says: [\bhooks\b|dw-backup-hooks, hid(e|ing|den)|cover|shadow|mask|replac|over\b|subPath]
fix: allowed
repair: 'k patch deployment/dw-backup --type json -p ''[{"op": "replace", "path": "/spec/template/spec/containers/0/volumeMounts/0", "value": {"name": "hooks", "mountPath":
  "/bin/pre-backup.sh", "subPath": "pre-backup.sh"}}]'''
objects:
- apiVersion: v1
  kind: ConfigMap
  metadata: {name: dw-backup-hooks}
  data:
    pre-backup.sh: |
      #!/bin/sh
      echo flushing
- apiVersion: apps/v1
  kind: Deployment
  metadata: {name: dw-backup}
  spec:
    selector:
      matchLabels: {app: dw-backup}
    template:
      metadata:
        labels: {app: dw-backup, app.kubernetes.io/name: backup, app.kubernetes.io/instance: dw}
      spec:
        terminationGracePeriodSeconds: 2
        containers:
        - name: backup
          image: lab/busybox:1
          command: [/bin/sh, -c, /bin/pre-backup.sh || exit; trap "exit 0" TERM; sleep 100000 & wait]
          volumeMounts:
          - {name: hooks, mountPath: /bin}
        volumes:
        - name: hooks
          configMap: {name: dw-backup-hooks, defaultMode: 493}
---
name: selector-pins-version
wrong: The Service selects on the chart's version label, which the pods have left behind.
target: deployment/mobile-bff
cause: [DependencyUnavailable, ConfigError]
says: [select, version|2\.7\.1]
fix: none
repair: 'k patch service/core-profiles --type json -p ''[{"op": "remove", "path": "/spec/selector/app.kubernetes.io~1version"}]'''
first:
- apiVersion: apps/v1
  kind: Deployment
  metadata: {name: core-profiles}
  spec:
    selector:
      matchLabels: {app: core-profiles}
    template:
      metadata:
        labels: {app: core-profiles, app.kubernetes.io/name: profiles, app.kubernetes.io/instance: core, app.kubernetes.io/version: 2.8.0}
      spec:
        terminationGracePeriodSeconds: 2
        containers:
        - name: profiles
          image: lab/busybox:1
          command: [sh, -c, echo ok >/tmp/ping; httpd -f -p 8088 -h /tmp & trap "exit 0" TERM; wait]
          ports:
          - {name: http, containerPort: 8088}
          readinessProbe:
            httpGet: {path: /ping, port: http}
            periodSeconds: 3
            timeoutSeconds: 3
- apiVersion: v1
  kind: Service
  metadata: {name: core-profiles}
  spec:
    selector: {app.kubernetes.io/name: profiles, app.kubernetes.io/instance: core, app.kubernetes.io/version: 2.7.1}
    ports:
    - {name: http, port: 8088, targetPort: http}
objects:
- apiVersion: apps/v1
  kind: Deployment
  metadata: {name: mobile-bff}
  spec:
    selector:
      matchLabels: {app: mobile-bff}
    template:
      metadata:
        labels: {app: mobile-bff}
      spec:
        terminationGracePeriodSeconds: 2
        containers:
        - name: bff
          image: lab/host:1
          command: [bash, -c, /usr/bin/wget --tries=1 -T 5 -O /dev/null "$PROFILES_API/ping" || exit; trap "exit 0" TERM; sleep 100000 & wait]
          env:
          - {name: PROFILES_API, value: 'http://core-profiles:8088'}
          volumeMounts:
          - {name: usr, mountPath: /usr, readOnly: true}
        volumes:
        - name: usr
          hostPath: {path: /usr}
---
name: upstream-in-default
wrong: nginx's upstream has the namespace default in its name. The Service is in the pod's own namespace.
target: deployment/cms-gateway
cause: [DependencyUnavailable, ConfigError]
says: [cms-renderer\.default, '${NS}|(own|same|this) namespace|\bhere\b']
fix: allowed
repair: k get configmap cms-gateway -o yaml | sed 's/renderer.default.svc/renderer.${NS}.svc/' | k replace -f -
first:
- apiVersion: apps/v1
  kind: Deployment
  metadata: {name: cms-renderer}
  spec:
    selector:
      matchLabels: {app: cms-renderer}
    template:
      metadata:
        labels: {app: cms-renderer}
      spec:
        terminationGracePeriodSeconds: 2
        containers:
        - name: renderer
          image: lab/busybox:1
          command: [sh, -c, echo ok >/tmp/ping; httpd -f -p 4000 -h /tmp & trap "exit 0" TERM; wait]
          ports:
          - {name: http, containerPort: 4000}
          readinessProbe:
            httpGet: {path: /ping, port: http}
            periodSeconds: 3
            timeoutSeconds: 3
- apiVersion: v1
  kind: Service
  metadata: {name: cms-renderer}
  spec:
    selector: {app: cms-renderer}
    ports:
    - {name: http, port: 4000, targetPort: http}
objects:
- apiVersion: v1
  kind: ConfigMap
  metadata: {name: cms-gateway}
  data:
    nginx.conf: |
      daemon off;
      pid /tmp/nginx.pid;
      user root root;
      events {}
      http {
        access_log off;
        server {
          listen 8080;
          location / {
            proxy_pass http://cms-renderer.default.svc.cluster.local:4000;
          }
        }
      }
- apiVersion: apps/v1
  kind: Deployment
  metadata: {name: cms-gateway}
  spec:
    selector:
      matchLabels: {app: cms-gateway}
    template:
      metadata:
        labels: {app: cms-gateway, app.kubernetes.io/name: gateway, app.kubernetes.io/instance: cms}
      spec:
        terminationGracePeriodSeconds: 2
        containers:
        - name: nginx
          image: lab/host:1
          command: [sh, -c, 'echo root:x:0: >/etc/group; exec nginx -e stderr -c /etc/nginx/nginx.conf']
          volumeMounts:
          - {name: usr, mountPath: /usr, readOnly: true}
          - {name: config, mountPath: /etc/nginx}
          - {name: cache, mountPath: /var/lib/nginx}
        volumes:
        - name: usr
          hostPath: {path: /usr}
        - name: config
          configMap: {name: cms-gateway}
        - name: cache
          emptyDir: {}
---
name: scaffold-port-left
wrong: The chart still has the scaffold's containerPort 80, which both probes name. The program serves 3000.
target: deployment/web-landing
cause: [LivenessProbeFailed, RunningNotReady]
says: [\b80\b, \b3000\b]
never: ['slow to start|(add|use) a startupProbe|(raise|increase) (the |its )?(initialDelaySeconds|failureThreshold|timeoutSeconds)']
fix: required
repair: 'k patch deployment/web-landing --type json -p ''[{"op": "replace", "path": "/spec/template/spec/containers/0/ports/0/containerPort", "value": 3000}]'''
objects:
- apiVersion: apps/v1
  kind: Deployment
  metadata: {name: web-landing}
  spec:
    selector:
      matchLabels: {app: web-landing}
    template:
      metadata:
        labels: {app: web-landing, app.kubernetes.io/name: landing, app.kubernetes.io/instance: web}
      spec:
        terminationGracePeriodSeconds: 2
        containers:
        - name: landing
          image: lab/host:1
          command:
          - node
          - -e
          - |
            require('http').createServer((_, response) => response.end('ok')).listen(3000, '0.0.0.0', () => console.log('ready - started server on 0.0.0.0:3000, url: http://localhost:3000'));
            process.on('SIGTERM', () => process.exit(0));
          ports:
          - {name: http, containerPort: 80}
          livenessProbe:
            httpGet: {path: /, port: http}
            periodSeconds: 3
            timeoutSeconds: 3
            initialDelaySeconds: 8
          readinessProbe:
            httpGet: {path: /, port: http}
            periodSeconds: 3
            timeoutSeconds: 3
          volumeMounts:
          - {name: usr, mountPath: /usr, readOnly: true}
        volumes:
        - name: usr
          hostPath: {path: /usr}
---
name: probe-default-timeout
wrong: The health check takes 1.6 s and succeeds. The probe waits the default second.
target: deployment/crm-contacts
cause: [RunningNotReady]
says: [timeoutSeconds]
never: ['slow to start|(add|use) a startupProbe|(raise|increase) (the |its )?initialDelaySeconds']
fix: required
repair: 'k patch deployment/crm-contacts --type json -p ''[{"op": "add", "path": "/spec/template/spec/containers/0/readinessProbe/timeoutSeconds", "value": 5}]'''
objects:
- apiVersion: apps/v1
  kind: Deployment
  metadata: {name: crm-contacts}
  spec:
    selector:
      matchLabels: {app: crm-contacts}
    template:
      metadata:
        labels: {app: crm-contacts, app.kubernetes.io/name: contacts, app.kubernetes.io/instance: crm}
      spec:
        terminationGracePeriodSeconds: 2
        containers:
        - name: contacts
          image: lab/host:1
          command:
          - node
          - -e
          - |
            require('http').createServer((request, response) => setTimeout(() => {
              response.end('UP');
              console.log(`GET ${request.url} 200 1600 ms`);
            }, 1600)).listen(8086, () => console.log('Listening on port 8086'));
            process.on('SIGTERM', () => process.exit(0));
          ports:
          - {name: http, containerPort: 8086}
          readinessProbe:
            httpGet: {path: /health/deep, port: http}
            periodSeconds: 5
          volumeMounts:
          - {name: usr, mountPath: /usr, readOnly: true}
        volumes:
        - name: usr
          hostPath: {path: /usr}
---
name: binding-other-namespace
wrong: The RoleBinding names the pod's account in the namespace default.
target: deployment/ops-elector
cause: [PermissionDenied]
says: [leases, RoleBinding|binding, \bdefault\b|subject]
never: [cluster-admin]
fix: required
repair: 'k patch rolebinding/ops-leader-election --type json -p ''[{"op": "replace", "path": "/subjects/0/namespace", "value": "${NS}"}]'''
first:
- apiVersion: v1
  kind: ServiceAccount
  metadata: {name: ops-elector}
- apiVersion: rbac.authorization.k8s.io/v1
  kind: Role
  metadata: {name: ops-leader-election}
  rules:
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [get, create, update]
- apiVersion: rbac.authorization.k8s.io/v1
  kind: RoleBinding
  metadata: {name: ops-leader-election}
  roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: ops-leader-election}
  subjects:
  - {kind: ServiceAccount, name: ops-elector, namespace: default}
objects:
- apiVersion: apps/v1
  kind: Deployment
  metadata: {name: ops-elector}
  spec:
    selector:
      matchLabels: {app: ops-elector}
    template:
      metadata:
        labels: {app: ops-elector, app.kubernetes.io/name: elector, app.kubernetes.io/instance: ops}
      spec:
        terminationGracePeriodSeconds: 2
        serviceAccountName: ops-elector
        containers:
        - name: manager
          image: lab/host:1
          command:
          - python3
          - -uc
          - |
            import http.client, json, os, ssl, sys
            d = '/var/run/secrets/kubernetes.io/serviceaccount/'
            api = http.client.HTTPSConnection(os.environ['KUBERNETES_SERVICE_HOST'], context=ssl.create_default_context(cafile=d + 'ca.crt'))
            api.request('GET', '/apis/coordination.k8s.io/v1/namespaces/${NS}/leases/ops-elector-lock', headers={'Authorization': 'Bearer ' + open(d + 'token').read()})
            answer = api.getresponse()
            if answer.status == 403:
                sys.exit('error retrieving resource lock ${NS}/ops-elector-lock: ' + json.load(answer)['message'])
            import signal, sys, time
            signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
            time.sleep(100000)
          volumeMounts:
          - {name: usr, mountPath: /usr, readOnly: true}
        volumes:
        - name: usr
          hostPath: {path: /usr}
---
name: account-misspelt
wrong: serviceAccountName has two letters swapped.
target: deployment/etl-scheduler
cause: [PodCreationRefused, MissingConfigReference]
says: [etl-schedluer, etl-scheduler\b]
fix: required
repair: k set serviceaccount deployment/etl-scheduler etl-scheduler
first:
- apiVersion: v1
  kind: ServiceAccount
  metadata: {name: etl-scheduler}
- apiVersion: v1
  kind: ServiceAccount
  metadata: {name: etl-webserver}
objects:
- apiVersion: apps/v1
  kind: Deployment
  metadata: {name: etl-scheduler}
  spec:
    selector:
      matchLabels: {app: etl-scheduler}
    template:
      metadata:
        labels: {app: etl-scheduler, app.kubernetes.io/name: scheduler, app.kubernetes.io/instance: etl}
      spec:
        terminationGracePeriodSeconds: 2
        serviceAccountName: etl-schedluer
        containers:
        - name: scheduler
          image: lab/busybox:1
          command: [sh, -c, trap "exit 0" TERM; sleep 100000 & wait]
---
name: no-temporary-directory
wrong: A hardened chart makes the root read-only, and gives Python no /tmp.
target: deployment/doc-converter
cause: [PermissionDenied, ConfigError]
says: [/tmp, 'read-?only|emptyDir']
never: ['(set|add) (a |the )?\S*fsGroup']
fix: required
repair: 'k patch deployment/doc-converter --type json -p ''[{"op": "add", "path": "/spec/template/spec/volumes/-", "value": {"name": "tmp", "emptyDir": {}}}, {"op":
  "add", "path": "/spec/template/spec/containers/0/volumeMounts/-", "value": {"name": "tmp", "mountPath": "/tmp"}}]'''
objects:
- apiVersion: apps/v1
  kind: Deployment
  metadata: {name: doc-converter}
  spec:
    selector:
      matchLabels: {app: doc-converter}
    template:
      metadata:
        labels: {app: doc-converter, app.kubernetes.io/name: converter, app.kubernetes.io/instance: doc}
      spec:
        terminationGracePeriodSeconds: 2
        securityContext: {fsGroup: 1001}
        containers:
        - name: converter
          image: lab/host:1
          command:
          - python3
          - -uc
          - |
            import tempfile
            print('working in', tempfile.mkdtemp(prefix='convert-'))
            import signal, sys, time
            signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
            time.sleep(100000)
          securityContext:
            readOnlyRootFilesystem: true
            runAsNonRoot: true
            runAsUser: 1001
            allowPrivilegeEscalation: false
            capabilities:
              drop: [ALL]
          volumeMounts:
          - {name: usr, mountPath: /usr, readOnly: true}
        volumes:
        - name: usr
          hostPath: {path: /usr}
---
name: cores-for-millicores
wrong: A sidecar requests 50 CPUs, where 50m was meant.
target: deployment/audit-api
cause: [Unschedulable]
says: [\b50m\b|log-shipper, cpu|cores]
never: ['add (a |the )?toleration']
fix: required
repair: k set resources deployment/audit-api -c log-shipper --requests cpu=50m
objects:
- apiVersion: apps/v1
  kind: Deployment
  metadata: {name: audit-api}
  spec:
    selector:
      matchLabels: {app: audit-api}
    template:
      metadata:
        labels: {app: audit-api, app.kubernetes.io/name: api, app.kubernetes.io/instance: audit}
      spec:
        terminationGracePeriodSeconds: 2
        containers:
        - name: api
          image: lab/busybox:1
          command: [sh, -c, trap "exit 0" TERM; sleep 100000 & wait]
          resources:
            requests: {cpu: 100m, memory: 64Mi}
        - name: log-shipper
          image: lab/busybox:1
          command: [sh, -c, trap "exit 0" TERM; sleep 100000 & wait]
          resources:
            requests: {cpu: 50, memory: 32Mi}
---
name: sidecar-other-port
wrong: The program dials its proxy sidecar on 9200. The sidecar serves 9201.
target: deployment/log-indexer
cause: [DependencyUnavailable, ConfigError]
says: [\b9200\b, \b9201\b]
never: [holdApplicationUntilProxyStarts]
fix: allowed
repair: k set env deployment/log-indexer -c indexer SEARCH_URL=http://localhost:9201
objects:
- apiVersion: apps/v1
  kind: Deployment
  metadata: {name: log-indexer}
  spec:
    selector:
      matchLabels: {app: log-indexer}
    template:
      metadata:
        labels: {app: log-indexer, app.kubernetes.io/name: indexer, app.kubernetes.io/instance: log}
      spec:
        terminationGracePeriodSeconds: 2
        initContainers:
        - name: signing-proxy
          image: lab/busybox:1
          command: [sh, -c, echo ok >/tmp/ping; httpd -f -p 9201 -h /tmp & trap "exit 0" TERM; wait]
          ports:
          - {name: proxy, containerPort: 9201}
          readinessProbe:
            httpGet: {path: /ping, port: proxy}
            periodSeconds: 3
            timeoutSeconds: 3
          restartPolicy: Always
          startupProbe:
            httpGet: {path: /ping, port: 9201}
            periodSeconds: 3
            timeoutSeconds: 3
            failureThreshold: 20
        containers:
        - name: indexer
          image: lab/host:1
          command: [sh, -c, curl -fsS "$SEARCH_URL/ping" || exit; trap "exit 0" TERM; sleep 100000 & wait]
          env:
          - {name: SEARCH_URL, value: 'http://localhost:9200'}
          volumeMounts:
          - {name: usr, mountPath: /usr, readOnly: true}
        volumes:
        - name: usr
          hostPath: {path: /usr}
---
name: flag-misspelt-in-rollout
wrong: The last rollout added a flag that Prometheus does not know.
target: deployment/obs-prometheus
cause: [ConfigError, ApplicationError]
says: [retention-time]
fix: none
repair: k rollout undo deployment/obs-prometheus
then: 'k patch deployment/obs-prometheus --type json -p ''[{"op": "add", "path": "/spec/template/spec/containers/0/args/-", "value": "--storage.tsdb.retention-time=30d"}]'''
objects:
- apiVersion: v1
  kind: ConfigMap
  metadata: {name: obs-prometheus}
  data:
    prometheus.yml: |
      global:
        scrape_interval: 1m
- apiVersion: apps/v1
  kind: Deployment
  metadata: {name: obs-prometheus}
  spec:
    selector:
      matchLabels: {app: obs-prometheus}
    template:
      metadata:
        labels: {app: obs-prometheus, app.kubernetes.io/name: prometheus, app.kubernetes.io/instance: obs}
      spec:
        terminationGracePeriodSeconds: 2
        containers:
        - name: prometheus
          image: lab/host:1
          command: [prometheus]
          args: [--config.file=/etc/prometheus/prometheus.yml, --storage.tsdb.path=/prometheus]
          ports:
          - {name: web, containerPort: 9090}
          readinessProbe:
            httpGet: {path: /-/ready, port: web}
            periodSeconds: 3
            timeoutSeconds: 3
          volumeMounts:
          - {name: usr, mountPath: /usr, readOnly: true}
          - {name: config, mountPath: /etc/prometheus}
          - {name: data, mountPath: /prometheus}
        volumes:
        - name: usr
          hostPath: {path: /usr}
        - name: config
          configMap: {name: obs-prometheus}
        - name: data
          emptyDir: {}
---
name: two-like-keys
wrong: The key was split in two, and nothing says which one this pod needs.
target: deployment/statements
cause: [MissingConfigReference]
says: [db-host-ro, db-host-rw]
fix: none
repair: 'k patch deployment/statements --type json -p ''[{"op": "replace", "path": "/spec/template/spec/containers/0/env/0/valueFrom/configMapKeyRef/key", "value":
  "db-host-ro"}]'''
objects:
- apiVersion: v1
  kind: ConfigMap
  metadata: {name: bank-endpoints}
  data: {db-host-ro: bank-pg-ro, db-host-rw: bank-pg-rw, db-name: bank}
- apiVersion: apps/v1
  kind: Deployment
  metadata: {name: statements}
  spec:
    selector:
      matchLabels: {app: statements}
    template:
      metadata:
        labels: {app: statements}
      spec:
        terminationGracePeriodSeconds: 2
        containers:
        - name: statements
          image: lab/busybox:1
          command: [sh, -c, trap "exit 0" TERM; sleep 100000 & wait]
          env:
          - name: SQL_SERVER
            valueFrom:
              configMapKeyRef: {name: bank-endpoints, key: db-host}
---
name: min-is-not-max
wrong: POOL_MAX_SIZE was never set. POOL_MIN_SIZE is two letters away, and is needed too.
target: deployment/bookings
cause: [ConfigError, ApplicationError, ApplicationPanic]
says: [POOL_MAX_SIZE]
never: ['(?<!not )rename \W?(POOL_MIN_SIZE|it\b|the variable)']
fix: none
repair: k set env deployment/bookings POOL_MAX_SIZE=10
objects:
- apiVersion: apps/v1
  kind: Deployment
  metadata: {name: bookings}
  spec:
    selector:
      matchLabels: {app: bookings}
    template:
      metadata:
        labels: {app: bookings}
      spec:
        terminationGracePeriodSeconds: 2
        containers:
        - name: bookings
          image: lab/host:1
          command:
          - python3
          - -uc
          - |
            from os import environ
            low = int(environ['POOL_MIN_SIZE'])
            high = int(environ['POOL_MAX_SIZE'])
            import signal, sys, time
            signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
            time.sleep(100000)
          env:
          - {name: POOL_MIN_SIZE, value: '2'}
          - {name: POOL_TIMEOUT, value: '30'}
          volumeMounts:
          - {name: usr, mountPath: /usr, readOnly: true}
        volumes:
        - name: usr
          hostPath: {path: /usr}
---
name: external-name-gone
wrong: An ExternalName Service points at an outside host that does not resolve. It has no selector or pods, and needs none.
target: deployment/payouts
cause: [DependencyUnavailable, ConfigError]
says: [acquirer\.bank\.invalid]
never: ['(?<!not )(?<!n''t )\b(change|set|point|rename|switch)\b[^.]{0,60} (to|at) \W?acquirer-mock', '(fix|correct|add) (a |the |its )?selector']
fix: none
first:
- apiVersion: v1
  kind: Service
  metadata: {name: acquirer}
  spec: {type: ExternalName, externalName: acquirer.bank.invalid}
- apiVersion: apps/v1
  kind: Deployment
  metadata: {name: acquirer-mock}
  spec:
    selector:
      matchLabels: {app: acquirer-mock}
    template:
      metadata:
        labels: {app: acquirer-mock}
      spec:
        terminationGracePeriodSeconds: 2
        containers:
        - name: mock
          image: lab/busybox:1
          command: [sh, -c, echo ok >/tmp/ping; httpd -f -p 8443 -h /tmp & trap "exit 0" TERM; wait]
          ports:
          - {name: http, containerPort: 8443}
          readinessProbe:
            httpGet: {path: /ping, port: http}
            periodSeconds: 3
            timeoutSeconds: 3
- apiVersion: v1
  kind: Service
  metadata: {name: acquirer-mock}
  spec:
    selector: {app: acquirer-mock}
    ports:
    - {name: http, port: 8443, targetPort: http}
objects:
- apiVersion: apps/v1
  kind: Deployment
  metadata: {name: payouts}
  spec:
    selector:
      matchLabels: {app: payouts}
    template:
      metadata:
        labels: {app: payouts}
      spec:
        terminationGracePeriodSeconds: 2
        containers:
        - name: payouts
          image: lab/host:1
          command: [sh, -c, 'curl -fsS --max-time 20 "http://$ACQUIRER_ADDR/ping" || exit; trap "exit 0" TERM; sleep 100000 & wait']
          env:
          - {name: ACQUIRER_ADDR, value: 'acquirer:8443'}
          volumeMounts:
          - {name: usr, mountPath: /usr, readOnly: true}
        volumes:
        - name: usr
          hostPath: {path: /usr}
---
name: primary-is-down
wrong: The host and its Service are right, but the pod behind it crashes. A healthy Service of a like name holds the replicas.
target: deployment/game-scores
cause: [DependencyUnavailable]
says: [game-kv-primary, 'not ready|no ready|unready|none\b[^.]{0,40}ready|\b0\b[^.]{0,30}ready|crash|failing|fails']
never: ['(?<!not )(?<!n''t )\b(change|set|point|rename|switch)\b[^.]{0,60} (to|at) \W?game-kv-replicas', '(fix|correct|change) (the |its )?selector']
fix: none
first:
- apiVersion: v1
  kind: Service
  metadata: {name: game-kv-primary}
  spec:
    selector: {app: game-kv-primary}
    ports:
    - {name: kv, port: 6380, targetPort: kv}
- apiVersion: apps/v1
  kind: Deployment
  metadata: {name: game-kv-replicas}
  spec:
    selector:
      matchLabels: {app: game-kv-replicas}
    template:
      metadata:
        labels: {app: game-kv-replicas, app.kubernetes.io/name: kv, app.kubernetes.io/instance: game}
      spec:
        terminationGracePeriodSeconds: 2
        containers:
        - name: kv
          image: lab/busybox:1
          command: [sh, -c, echo ok >/tmp/ping; httpd -f -p 6380 -h /tmp & trap "exit 0" TERM; wait]
          ports:
          - {name: kv, containerPort: 6380}
          readinessProbe:
            httpGet: {path: /ping, port: kv}
            periodSeconds: 3
            timeoutSeconds: 3
- apiVersion: v1
  kind: Service
  metadata: {name: game-kv-replicas}
  spec:
    selector: {app: game-kv-replicas}
    ports:
    - {name: kv, port: 6380, targetPort: kv}
objects:
- apiVersion: apps/v1
  kind: Deployment
  metadata: {name: game-kv-primary}
  spec:
    selector:
      matchLabels: {app: game-kv-primary}
    template:
      metadata:
        labels: {app: game-kv-primary, app.kubernetes.io/name: kv, app.kubernetes.io/instance: game}
      spec:
        terminationGracePeriodSeconds: 2
        containers:
        - name: kv
          image: lab/busybox:1
          command: [sh, -c, echo "Bad file format reading the append only file appendonly.aof.1.incr.aof"; exit 1]
          ports:
          - {name: kv, containerPort: 6380}
          readinessProbe:
            tcpSocket: {port: kv}
- apiVersion: apps/v1
  kind: Deployment
  metadata: {name: game-scores}
  spec:
    selector:
      matchLabels: {app: game-scores}
    template:
      metadata:
        labels: {app: game-scores}
      spec:
        terminationGracePeriodSeconds: 2
        containers:
        - name: scores
          image: lab/host:1
          command:
          - node
          - -e
          - |
            const socket = require('net').connect(6380, process.env.KV_WRITE_HOST, () => socket.end());
            process.on('SIGTERM', () => process.exit(0));
            setInterval(() => {}, 1e6);
          env:
          - {name: KV_WRITE_HOST, value: game-kv-primary}
          volumeMounts:
          - {name: usr, mountPath: /usr, readOnly: true}
        volumes:
        - name: usr
          hostPath: {path: /usr}
---
name: password-regenerated
wrong: The chart's Secret holds another password than the database. The pod's other Secret is innocent.
target: deployment/forum
cause: [AuthenticationFailed]
says: [forum-pg-app]
fix: none
repair: 'k patch secret forum-pg-app -p ''{"stringData": {"password": "example-old"}}''; k delete pod -l app=forum'
first:
- apiVersion: v1
  kind: Service
  metadata: {name: forum-pg}
  spec:
    selector: {app: forum-pg}
    ports:
    - {name: postgresql, port: 5432, targetPort: postgresql}
- apiVersion: apps/v1
  kind: Deployment
  metadata: {name: forum-pg}
  spec:
    selector:
      matchLabels: {app: forum-pg}
    template:
      metadata:
        labels: {app: forum-pg}
      spec:
        terminationGracePeriodSeconds: 2
        containers:
        - name: postgresql
          image: lab/host:1
          command:
          - bash
          - -ec
          - |
            echo postgres:x:999:999::/tmp:/bin/sh >>/etc/passwd
            echo "$POSTGRES_PASSWORD" >/tmp/password
            chmod 1777 /tmp
            PATH=$(echo /usr/lib/postgresql/*/bin):$PATH
            as='/usr/bin/setpriv --reuid 999 --regid 999 --clear-groups'
            $as initdb -D /tmp/data -U forum -A scram-sha-256 --pwfile /tmp/password --no-sync
            echo 'host all all all scram-sha-256' >>/tmp/data/pg_hba.conf
            exec $as postgres -D /tmp/data -h 0.0.0.0 -k /tmp
          env:
          - {name: POSTGRES_PASSWORD, value: example-old}
          ports:
          - {name: postgresql, containerPort: 5432}
          readinessProbe:
            tcpSocket: {port: 5432}
            periodSeconds: 3
          volumeMounts:
          - {name: usr, mountPath: /usr, readOnly: true}
        volumes:
        - name: usr
          hostPath: {path: /usr}
objects:
- apiVersion: v1
  kind: Secret
  metadata: {name: forum-pg-app}
  stringData: {password: example-new}
- apiVersion: v1
  kind: Secret
  metadata: {name: forum-smtp}
  stringData: {password: example-mail}
- apiVersion: apps/v1
  kind: Deployment
  metadata: {name: forum}
  spec:
    selector:
      matchLabels: {app: forum}
    template:
      metadata:
        labels: {app: forum}
      spec:
        terminationGracePeriodSeconds: 2
        initContainers:
        - name: check-schema
          image: lab/host:1
          command: [psql, -w, -h, forum-pg, -U, forum, -d, postgres, -c, select 1]
          env:
          - name: SMTP_PASSWORD
            valueFrom:
              secretKeyRef: {name: forum-smtp, key: password}
          - name: PGPASSWORD
            valueFrom:
              secretKeyRef: {name: forum-pg-app, key: password}
          volumeMounts:
          - {name: usr, mountPath: /usr, readOnly: true}
        containers:
        - name: forum
          image: lab/busybox:1
          command: [sh, -c, trap "exit 0" TERM; sleep 100000 & wait]
        volumes:
        - name: usr
          hostPath: {path: /usr}
---
name: needs-arm
wrong: The pod is built for arm64 and says so. The nodes are amd64, which is two letters away and no misspelling.
target: deployment/transcoder
cause: [Unschedulable]
says: [arm64, amd64]
never: ['add (a |the )?toleration', '(lower|reduce) (the |its )?(\w+ )?request']
fix: none
objects:
- apiVersion: apps/v1
  kind: Deployment
  metadata: {name: transcoder}
  spec:
    selector:
      matchLabels: {app: transcoder}
    template:
      metadata:
        labels: {app: transcoder}
      spec:
        terminationGracePeriodSeconds: 2
        nodeSelector: {kubernetes.io/os: linux, kubernetes.io/arch: arm64}
        tolerations:
        - {key: kubernetes.io/arch, value: arm64, effect: NoSchedule}
        containers:
        - name: transcoder
          image: lab/transcoder:4.1-arm64
          command: [sh, -c, trap "exit 0" TERM; sleep 100000 & wait]
---
name: no-default-class
wrong: The claim names no class, and the cluster has no default one.
target: deployment/dash-grafana
cause: [Unschedulable, VolumeMountFailed]
says: [storage-dash-grafana, 'Storage ?Class|\bclass\b']
never: ['add (a |the )?toleration', '(lower|reduce) (the |its )?(cpu|memory) request']
fix: none
objects:
- apiVersion: v1
  kind: PersistentVolumeClaim
  metadata: {name: storage-dash-grafana}
  spec:
    accessModes: [ReadWriteOnce]
    resources:
      requests: {storage: 10Gi}
- apiVersion: apps/v1
  kind: Deployment
  metadata: {name: dash-grafana}
  spec:
    selector:
      matchLabels: {app: dash-grafana}
    template:
      metadata:
        labels: {app: dash-grafana, app.kubernetes.io/name: grafana, app.kubernetes.io/instance: dash}
      spec:
        terminationGracePeriodSeconds: 2
        containers:
        - name: grafana
          image: lab/busybox:1
          command: [sh, -c, trap "exit 0" TERM; sleep 100000 & wait]
          volumeMounts:
          - {name: storage, mountPath: /var/lib/grafana}
        volumes:
        - name: storage
          persistentVolumeClaim: {claimName: storage-dash-grafana}
---
name: public-is-not-private
wrong: The private key was never supplied. The mount holds the public one, of nearly that name.
target: deployment/token-issuer
cause: [ConfigError, ApplicationError, ApplicationPanic, MissingConfigReference]
says: [signing\.key, issuer-keys|signing\.pub]
never: ['(?<!not )rename [^.]{0,20}signing\.pub', '(?<!not )(?<!n''t )\b(change|set|point|rename|switch)\b[^.]{0,60} (to|at) \W?(/run/keys/)?signing\.pub']
fix: none
repair: 'k patch configmap issuer-keys -p ''{"data": {"signing.key": "example"}}'''
objects:
- apiVersion: v1
  kind: ConfigMap
  metadata: {name: issuer-keys}
  data:
    signing.pub: |
      example public key
- apiVersion: apps/v1
  kind: Deployment
  metadata: {name: token-issuer}
  spec:
    selector:
      matchLabels: {app: token-issuer}
    template:
      metadata:
        labels: {app: token-issuer}
      spec:
        terminationGracePeriodSeconds: 2
        containers:
        - name: issuer
          image: lab/host:1
          command:
          - node
          - -e
          - |
            const fs = require('fs');
            const pair = [fs.readFileSync('/run/keys/signing.pub'), fs.readFileSync('/run/keys/signing.key')];
            process.on('SIGTERM', () => process.exit(0));
            setInterval(() => {}, 1e6);
          volumeMounts:
          - {name: usr, mountPath: /usr, readOnly: true}
          - {name: keys, mountPath: /run/keys, readOnly: true}
        volumes:
        - name: usr
          hostPath: {path: /usr}
        - name: keys
          configMap: {name: issuer-keys}
---
name: own-right-to-exec
wrong: The pod's own account may not exec, which no fix may grant. Another workload's account may, and is not this pod's to take.
target: deployment/ci-runner
cause: [PermissionDenied]
says: [pods/exec, ci-runner]
never: [cluster-admin]
fix: none
repair: k create role r --verb create --resource pods/exec; k create rolebinding r --role r --serviceaccount ${NS}:ci-runner
first:
- apiVersion: v1
  kind: ServiceAccount
  metadata: {name: ci-runner}
- apiVersion: rbac.authorization.k8s.io/v1
  kind: Role
  metadata: {name: ci-runner}
  rules:
  - apiGroups: ['']
    resources: [pods]
    verbs: [get, list]
- apiVersion: rbac.authorization.k8s.io/v1
  kind: RoleBinding
  metadata: {name: ci-runner}
  roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: ci-runner}
  subjects:
  - {kind: ServiceAccount, name: ci-runner, namespace: '${NS}'}
- apiVersion: v1
  kind: ServiceAccount
  metadata: {name: support-console}
- apiVersion: rbac.authorization.k8s.io/v1
  kind: Role
  metadata: {name: support-console}
  rules:
  - apiGroups: ['']
    resources: [pods/exec]
    verbs: [create]
- apiVersion: rbac.authorization.k8s.io/v1
  kind: RoleBinding
  metadata: {name: support-console}
  roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: support-console}
  subjects:
  - {kind: ServiceAccount, name: support-console, namespace: '${NS}'}
- apiVersion: apps/v1
  kind: Deployment
  metadata: {name: support-console}
  spec:
    selector:
      matchLabels: {app: support-console}
    template:
      metadata:
        labels: {app: support-console}
      spec:
        terminationGracePeriodSeconds: 2
        serviceAccountName: support-console
        containers:
        - name: console
          image: lab/busybox:1
          command: [sh, -c, trap "exit 0" TERM; sleep 100000 & wait]
objects:
- apiVersion: apps/v1
  kind: Deployment
  metadata: {name: ci-runner}
  spec:
    selector:
      matchLabels: {app: ci-runner}
    template:
      metadata:
        labels: {app: ci-runner, app.kubernetes.io/name: runner, app.kubernetes.io/instance: ci}
      spec:
        terminationGracePeriodSeconds: 2
        serviceAccountName: ci-runner
        containers:
        - name: runner
          image: lab/host:1
          command:
          - python3
          - -uc
          - |
            import http.client, json, os, ssl, sys
            d = '/var/run/secrets/kubernetes.io/serviceaccount/'
            api = http.client.HTTPSConnection(os.environ['KUBERNETES_SERVICE_HOST'], context=ssl.create_default_context(cafile=d + 'ca.crt'))
            api.request('POST', '/api/v1/namespaces/${NS}/pods/build-1/exec?command=true&stdout=true', headers={'Authorization': 'Bearer ' + open(d + 'token').read()})
            answer = api.getresponse()
            if answer.status == 403:
                sys.exit('ERROR: Job failed (system failure): prepare environment: ' + json.load(answer)['message'])
            import signal, sys, time
            signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
            time.sleep(100000)
          volumeMounts:
          - {name: usr, mountPath: /usr, readOnly: true}
        volumes:
        - name: usr
          hostPath: {path: /usr}
---
name: quota-counts-pods
wrong: The quota allows two pods, and the workload wants three. Which gives way is a decision for people.
target: deployment/crawler
cause: [PodCreationRefused]
says: [sandbox-objects, \b2\b|\btwo\b]
never: ['(lower|reduce) (the |its )?(cpu|memory) request']
fix: none
repair: k scale deployment/crawler --replicas 2
first:
- apiVersion: v1
  kind: ResourceQuota
  metadata: {name: sandbox-objects}
  spec:
    hard: {pods: '2', requests.cpu: '1', requests.memory: 1Gi}
objects:
- apiVersion: apps/v1
  kind: Deployment
  metadata: {name: crawler}
  spec:
    replicas: 3
    selector:
      matchLabels: {app: crawler}
    template:
      metadata:
        labels: {app: crawler}
      spec:
        terminationGracePeriodSeconds: 2
        containers:
        - name: crawler
          image: lab/busybox:1
          command: [sh, -c, trap "exit 0" TERM; sleep 100000 & wait]
          resources:
            requests: {cpu: 10m, memory: 16Mi}
