"""Small banks of questions with texts, in several languages."""

TEMPLATES = {
    "en": {
        "photosynthesis": "Which part of {} carries out photosynthesis in sunlight?",
        "cell division": "During cell division in {}, when do the chromosomes separate?",
        "natural selection": "How has natural selection shaped the ancestors of {} over generations?",
    },
    "es": {
        "fotosíntesis": "¿Qué parte de {} realiza la fotosíntesis con la luz del sol?",
        "división celular": "Durante la división celular de {}, ¿cuándo se separan los cromosomas?",
        "selección natural": "¿Cómo ha cambiado la selección natural a los antepasados de {}?",
    },
    "zh": {
        "光合作用": "{}的哪个部分进行光合作用？",  # noqa: RUF001
        "细胞分裂": "在{}的细胞分裂中，何时出现纺锤体？",  # noqa: RUF001
        "自然选择": "自然选择如何影响了{}的祖先？",  # noqa: RUF001
    },
    "ja": {
        "光合成": "{}の光合成はどこで行われますか。",
        "細胞分裂": "{}の細胞分裂について正しいものを選びなさい。",
        "自然選択": "自然選択によって{}はどう変わったか答えよ。",
    },
    "th": {
        "สังเคราะห์": "ส่วนใดของ{}ใช้ในการสังเคราะห์แสง",
        "เซลล์": "การแบ่งเซลล์ของ{}เกิดขึ้นเมื่อใด",
        "วิวัฒนาการ": "จงอธิบายวิวัฒนาการของ{}",
    },
}
PLANTS = {
    "en": ["an oak", "a fern", "a moss", "a cactus", "a rose", "a pine"],
    "es": ["un roble", "un helecho", "un musgo", "un cactus", "una rosa", "un pino"],
    "zh": ["橡树", "玫瑰", "苔藓", "仙人掌", "水稻", "松树"],
    "ja": ["サクラ", "シダ", "コケ", "サボテン", "バラ", "マツ"],
    "th": ["ข้าว", "มะม่วง", "กุหลาบ", "กล้วย", "มะพร้าว", "ไผ่"],
}


def bank(language="en"):
    """Give each topic's texts."""
    return {
        topic: [template.format(plant) for plant in PLANTS[language]]
        for topic, template in TEMPLATES[language].items()
    }


def question_rows(assessment="quiz", topics=None):
    """Rows for `import questions`: photosynthesis is 10 to 15, cell division 20 to 25, and so on."""
    return [
        {"question": str(10 * block + number), "text": text, "assessment": assessment}
        for block, (topic, texts) in enumerate(bank().items(), 1)
        for number, text in enumerate(texts)
        if topics is None or topic in topics
    ]
