"""Both replacements for make_template, run eagerly and traced, against TF 1.15's eager templates."""

from recording import ON_TF1, either, numbers, record, saved_files, tf

tf.enable_eager_execution()
X = numbers(2, 3)


def body(x, gain=1.0):
    w = tf.get_variable("w", initializer=numbers(3, 3, seed=1), regularizer=tf.nn.l2_loss)
    with tf.variable_scope(None, "block"):
        a = tf.get_variable("a", [3], initializer=tf.constant_initializer(0.1))
    tf.get_variable("seen", [], tf.int32, tf.zeros_initializer(), trainable=False)
    return gain * tf.tanh(tf.matmul(x, w) + a)


def names(variables):
    return [v.name for v in variables]


def train(template, traced):
    def step():
        with tf.GradientTape() as tape:
            loss = tf.reduce_sum(tf.square(template(template(X))))
        weights = template.trainable_variables
        for weight, gradient in zip(weights, tape.gradient(loss, weights)):
            weight.assign_sub(0.1 * gradient)
        return loss

    run = tf.function(step) if traced and not ON_TF1 else step
    return [run(), run(), step()]


for kind in ("template_layer.TemplateLayer", "template.TemplateModule"):
    make = either("tensorflow.make_template", "tf1_support." + kind)
    with tf.variable_scope(kind.split(".")[1]):
        for traced in (False, True):
            template = make("net", body, gain=0.5)
            record(f"{kind} traced={traced}", train(template, traced))
            with tf.variable_scope("elsewhere"):
                template(X)
            record(template.variable_scope_name, [names(template.variables), names(template.non_trainable_variables)])

make = either("tensorflow.make_template", "tf1_support.template.TemplateModule")
outer = make("outer", lambda x: make("inner", body)(x))
record("a template made in a template", [train(outer, False), names(outer.variables)])

saved = make("saved", body)
checkpoint = str(saved_files("template_eager") / "objects")
if ON_TF1:
    train(saved, False)
    tf.train.Checkpoint(net=saved).write(checkpoint)
late = make("late", body)
status = tf.train.Checkpoint(net=late).restore(checkpoint)
record("restored before the first call", late(X))
status.assert_nontrivial_match()
