"""Text on no particular subject, by which `meaning` measures a model. No two share a topic."""

ENGLISH = (
    "The gutter on the north wall leaks after heavy rain.",
    "I finally finished knitting the green scarf last night.",
    "Can you explain why the compiler warns about an unused variable?",
    "I've been thinking about keeping bees, and I'd like some tips.",
    "We lost the match in extra time, which was a shame.",
    "The user collects old railway maps.",
    "I never learned to whistle, but I've been practising for two weeks.",
    "Could you make the second paragraph a bit shorter?",
    "By the way, my choir had its first rehearsal on Tuesday.",
    "Do you have any suggestions for getting moss off a patio?",
    "I missed the ferry this morning because of the fog.",
    "The user's umbrella has a broken rib.",
    "Thanks, that makes a lot more sense now.",
    "I'm planning to repaint the fence next month.",
    "How long does it take for lava to cool into basalt?",
    "I recently bought a brass sundial for about forty dollars.",
)

# Some models put two texts nearer for being in one language.
OTHER_LANGUAGES = (
    "Я вчера потерял ключ от почтового ящика.",
    "Почему у меня опять не заводятся настенные часы?",
    "Мы с соседом весь вечер кололи дрова.",
    "Мне нужно почистить аквариум на выходных.",
    "我昨天在河边放了风筝。",
    "为什么我的钢笔总是漏墨？",
    "我们楼里的电梯又坏了。",
    "我打算周末把蜡烛收起来。",
    "私は昨日、物置の掃除をしました。",
    "どうして鏡がすぐ曇るのですか。",
    "今朝、靴ひもが切れてしまいました。",
    "私は折り紙で鶴を折るのが苦手です。",
    "نسيت أمس قبعتي عند الحلاق.",
    "لماذا يصدر باب الخزانة صريرا؟",
    "رأيت قوس قزح هذا الصباح.",
    "أريد أن أغسل السجادة غدا.",
    "Ayer se me cayó un botón del abrigo.",
    "¿Por qué se me apaga siempre la linterna?",
    "Hemos recogido conchas toda la tarde.",
    "Tengo que afilar las tijeras un día de estos.",
    "Ich habe gestern einen Igel im Laub gesehen.",
    "Warum klemmt mein Reißverschluss schon wieder?",
    "Wir haben den ganzen Abend Briefmarken sortiert.",
    "Ich muss morgen früh Schnee schippen.",
)

WORDS = (
    *("gutter", "scarf", "invoice", "bee", "compiler", "basalt", "whistle", "bridge"),
    *("choir", "dough", "ferry", "umbrella", "tomorrow", "slowly", "purple", "borrow"),
)
